"""Batches at OpenAI and Anthropic, against a server that the official SDKs have vouched for."""

import time

import pytest
from billing_provider import PRICE, BillingProvider
from fake_provider import FakeProvider, client_for, drop, error, request, respond
from xmodel_harness.engine.models import faults
from xmodel_harness.engine.models.batches import Batches
from xmodel_harness.engine.models.batches.anthropic import AnthropicBatches
from xmodel_harness.events.model import BATCH_SHARE, Price

SPEC = {"role": "system", "content": "spec " * 1000}
TOKEN = "0123456789abcdef"
each_api = pytest.mark.parametrize("api", ["chat", "responses", "messages"])


def requests(*tasks):
    return [request(task, [SPEC, {"role": "user", "content": task}]) for task in tasks]


def batches_at(server, api):
    return Batches(client_for(server.url, api=api, id="gpt-6"))


@pytest.fixture
def server():
    endings = {"expires": None, "overloads": 529, "offends": 400}
    with BillingProvider(lambda asked: endings.get(task := asked[-1]["content"], task)) as server:
        yield server


@each_api
def test_each_request_gets_its_own_outcome_at_half_price(server, api):
    batches, asked = batches_at(server, api), requests("a", "expires", "é", "overloads", "offends")
    server.hold = True
    batch = batches.submit(asked, TOKEN)
    assert batches.collect(batch, asked) is None
    server.hold = False
    first, expired, second, overloaded, refused = batches.collect(batch, asked)
    assert [(r.conversation.task, r.content) for r in (first, second)] == [("a", "a"), ("é", "é")]
    assert (expired.fault, overloaded.fault) == (faults.ABORTED, faults.OVERLOADED)
    assert refused.fault is faults.REJECTED
    assert not any(lost.usage.total or lost.unanswered for lost in (expired, overloaded, refused))
    assert (first.usage.cache_write_tokens, second.usage.cached_tokens) == (1250, 1250)
    cost = sum(Price(**PRICE).of(reply.usage) for reply in (first, second))
    assert cost * BATCH_SHARE == pytest.approx(server.billed)
    assert batches.collect(batch, asked[2:3]) == [second]


@each_api
def test_a_batch_whose_id_was_lost_is_found_among_others(server, api):
    batches, asked, since = batches_at(server, api), requests("a", "b"), time.time()
    assert batches.find(TOKEN, 2, since) is None
    server.intercept = lambda handler: "batches" in handler.path and handler.usual_step() and drop
    assert isinstance(batches.submit(asked, TOKEN), tuple)
    server.intercept = lambda handler: None
    for other in range(4):
        batches.submit(asked, f"other{other}")
    assert batches.find(TOKEN, 2, since) == "batch-1"
    assert batches.find("neverused", 2, since) is None


def test_a_running_look_alike_is_neither_taken_nor_ruled_out(server):
    batches, since = batches_at(server, "messages"), time.time()
    server.hold = True
    other = batches.submit(requests("a", "b"), "other")
    assert batches.find(TOKEN, 2, since).fault is faults.UNDECIDED
    assert batches.find(TOKEN, 3, since) is None
    assert batches.find(TOKEN, 2, since, known=[other]) is None
    assert batches.find(TOKEN, 2, since + 86_400) is None
    server.hold = False
    assert batches.find(TOKEN, 2, since) is None


@each_api
def test_a_cancelled_batch_ends_unbilled(server, api):
    batches, asked = batches_at(server, api), requests("a")
    server.hold = True
    batch = batches.submit(asked, TOKEN)
    server.batches[batch].is_cancelled = True
    assert [outcome.fault for outcome in batches.collect(batch, asked)] == [faults.ABORTED]
    assert server.billed == 0


@each_api
@pytest.mark.parametrize(
    "damage",
    [
        respond(200, b'{"custom_id": "cut'),
        respond(200, b"<html>"),
        respond(200, b""),
        error(500),
        error(404),
        drop,
    ],
)
def test_a_failed_download_loses_no_reply(server, api, damage):
    batches, asked = batches_at(server, api), requests("a")
    batch = batches.submit(asked, TOKEN)
    server.intercept = lambda handler: handler.path.endswith(("content", "results")) and damage
    assert batches.collect(batch, asked).fault
    server.intercept = lambda handler: None
    assert [reply.content for reply in batches.collect(batch, asked)] == ["a"]


@each_api
@pytest.mark.parametrize(
    ("step", "fault"),
    [
        (error(404), faults.NO_BATCHES),
        (error(401), faults.AUTH),
        (error(429), faults.RATE_LIMIT),
        (respond(200, {}), faults.BAD_REPLY),
    ],
)
def test_each_failed_call_is_a_setback(api, step, fault):
    with FakeProvider(step) as server:
        batches, asked = batches_at(server, api), requests("a")
        outcomes = [
            batches.submit(asked, TOKEN),
            batches.find(TOKEN, 1, 0),
            batches.collect("b", asked),
        ]
    assert [outcome.fault for outcome in outcomes] == [fault] * 3


@pytest.mark.parametrize(
    ("code", "fault"),
    [("token_limit_exceeded", faults.RATE_LIMIT), ("model_not_found", faults.PARAMETER)],
)
def test_a_batch_refused_whole_fails_each_request(code, fault):
    state = {"id": "b", "status": "failed", "errors": {"data": [{"code": code, "message": "No."}]}}
    with FakeProvider(respond(200, state)) as server:
        outcomes = batches_at(server, "chat").collect("b", requests("a", "b"))
    assert [outcome.fault for outcome in outcomes] == [fault] * 2


def test_a_batch_holds_only_so_many_requests_and_bytes(server, monkeypatch):
    batches, asked = batches_at(server, "messages"), requests(*"abcde")
    assert batches.fitting(asked) == 5
    for limit, value, expected in [("requests", 4, 4), ("bytes", 12_000, 2), ("bytes", 9, 1)]:
        monkeypatch.setattr(AnthropicBatches, f"most_{limit}", value)
        assert batches.fitting(asked) == expected


def test_a_large_file_is_uploaded_whole(server):
    batches, asked = batches_at(server, "chat"), requests(*map(str, range(300)))
    replies = batches.collect(batches.submit(asked, TOKEN), asked)
    assert [reply.content for reply in replies] == list(map(str, range(300)))
