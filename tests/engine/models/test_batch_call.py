"""A batch is bought once, needs one probe at most, and stays with the model that it asked."""

import time

import pytest
from billing_provider import BillingProvider
from fake_provider import drop, error
from xmodel_harness.engine import api
from xmodel_harness.engine.models import batch_call
from xmodel_harness.engine.models.http import HttpProvider
from xmodel_harness.engine.models.interface import Created, Request, new_token
from xmodel_harness.events.model import Model
from xmodel_harness.events.plan import Key

REQUESTS = [
    Request(
        Key("m", "c", f"t{n}", 1),
        1,
        [{"role": "system", "content": "A spec."}, {"role": "user", "content": f"t{n}"}],
    )
    for n in range(30)
]


@pytest.fixture
def server():
    with BillingProvider() as server:
        yield server


def provider_at(server):
    return HttpProvider("m", Model("m", server.url, api_key_env=None, batch=True), 1, {})


def test_a_creation_that_was_dropped_at_once_may_yet_be_listed(server):
    hidden = {}

    def create_and_hang_up(handler):
        if handler.command == "POST" and handler.path.endswith("/batches"):
            handler.usual_step()
            hidden.update(server.batches)
            server.batches.clear()
            return drop
        return None

    server.intercept = create_and_hang_up
    batch = provider_at(server).batch(new_token(), REQUESTS, None, is_new=True)
    assert [batch.advance(()), batch.advance(())] == [None, None]
    server.batches.update(hidden)
    assert batch.advance(()) == Created("batch-1")


def test_a_resume_waits_for_the_list_however_long_the_upload_took(server, monkeypatch):
    ten_minutes_old = f"{int(time.time()) - 600:08x}00000000"
    batch = provider_at(server).batch(ten_minutes_old, REQUESTS, None, is_new=False)
    assert batch.advance(()) is None
    monkeypatch.setattr(batch_call, "_LISTING_LAG", 0)
    assert {failure.event.cause for failure in batch.advance(())} == {"not_sent"}


def test_the_expired_lines_of_a_batch_share_one_probe(server):
    server.reply = lambda messages: "OK" if messages[1]["content"] in ("t0", "Say OK.") else None
    provider = provider_at(server)
    batch = provider.batch(new_token(), REQUESTS, None, is_new=True)
    assert batch.advance(()) == Created("batch-1")
    _, *expired = batch.advance(())
    assert [failure.action for failure in expired] == ["retry"] * 29
    assert len(provider.take_probes()) == 1


def test_a_model_keeps_its_id_while_its_batch_is_under_way(study, server):
    study.serve(server.url, batch=True)
    study.task("t")
    server.intercept = lambda handler: error(401) if "batch-1" in handler.path else None
    run = api.run(study.save(), out=study.out).folder
    with pytest.raises(api.InputError, match="has a batch under way"):
        api.resume(run, model_settings={"id": "another"})
