import json

import pytest
from fake_provider import FakeProvider, completion
from study import SHELL, C, harness

TASK_B = {"id": "b", "description": "Solve b.", "expected_stdout": "ok\n"}


def repairs_on_turn_three(handler):
    completion("echo ok" if len(handler.body["messages"]) >= 6 else "echo no")(handler)


@pytest.fixture
def server(study):
    study.task("a")
    with FakeProvider(repairs_on_turn_three) as server:
        study.serve(server.url)
        yield server


def test_an_identical_run_is_free_and_scores_the_same(study, server):
    first = study.run()
    before = first.log.read_bytes()
    again = study.run("--reuse", first, "--token-budget", 0)
    assert len(server.requests) == 3 and first.log.read_bytes() == before
    assert (again.status, again.text("scores.csv")) == ("ok", first.text("scores.csv"))
    third = study.run("--reuse", again)
    origins = {(event["origin"], event["source"]) for event in third.events("reply_received")}
    assert origins == {("reuse", first.folder.name)}


@pytest.mark.parametrize(
    ("change", "flags", "bought"),
    [
        (lambda study: None, ("--max-turns", 3), 1),
        (lambda study: None, ("--samples", 2), 2),
        (lambda study: study.write("tasks/b.task.json", json.dumps(TASK_B)), (), 2),
        (lambda study: study.settings["cohorts"].update(mute=SHELL | {"feedback": "none"}), (), 1),
        (lambda study: study.write("spec.md", "Another spec."), (), 2),
        (lambda study: None, ("--set", "temperature=0.5"), 2),
        (lambda study: None, ("--set", "max_tokens=99"), 2),
        (lambda study: None, ("--deadline", 9, "--concurrency", 3), 0),
    ],
)
def test_only_what_is_new_is_bought(study, server, change, flags, bought):
    study.settings["max_turns"] = 2
    first = study.run()
    change(study)
    study.run("--reuse", first, *flags)
    assert len(server.requests) == 2 + bought


def test_neither_another_endpoint_nor_a_mock_stands_in_for_a_model(study, server):
    study.script = {}
    study.task("a", "echo ok")
    scripted = study.run()
    assert study.run("--reuse", scripted).events("reply_received")[0]["origin"] == "reuse"
    study.script = None
    real = study.run("--reuse", scripted)
    with FakeProvider(completion("echo ok")) as other:
        study.run("--reuse", real, "--base-url", other.url)
    assert (len(server.requests), len(other.requests)) == (3, 1)


def test_a_linkers_temporary_names_do_not_defeat_reuse(study):
    study.settings |= {"max_turns": 3, "cohorts": {"c": C}}
    study.task("t")
    with FakeProvider(completion("int g(void); int main(void) { return g(); }")) as server:
        study.serve(server.url)
        again = study.run("--reuse", first := study.run())
        assert len(server.requests) == 3 and "has 1 of 1 first replies" in again.stderr
        other = harness(*study.arguments("--reuse", first, "--max-tokens", 5, "--dry-run"))
    assert "has 0 of 1" in other.stderr and "max_tokens was 8192, now 5" in other.stderr
