from fake_provider import FakeProvider, completion, hang
from study import Run
from xmodel_harness.engine import api
from xmodel_harness.engine.models import outage

RIGHT = completion("echo ok")


def test_a_silence_of_two_deadlines_costs_no_conversation(study, monkeypatch):
    monkeypatch.setattr(outage, "_FIRST_GAP", 0.05)
    study.task("a")
    study.task("b")
    with FakeProvider(RIGHT, hang, hang, RIGHT) as server:
        study.serve(server.url, deadline=0.4)
        result = api.run(study.save(), out=study.out, concurrency=1)
    assert Run(result.folder).column("final_status") == ["green", "green"]
