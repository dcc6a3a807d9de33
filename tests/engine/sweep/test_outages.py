"""Providers in trouble, through whole sweeps on loopback."""

import time

import pytest
import structlog
from fake_provider import FakeProvider, completion, drop, error, hang, respond, stream
from study import Run, wait_for
from xmodel_harness.engine import api
from xmodel_harness.engine.models import outage
from xmodel_harness.engine.models.client import Client
from xmodel_harness.engine.sweep import lane

RIGHT = completion("echo ok")
BLANK = respond(200, {"choices": [{"message": {"content": None}, "finish_reason": None}]})
EMPTY = completion("", usage={"prompt_tokens": 10, "completion_tokens": 0})


@pytest.fixture(autouse=True)
def short_gaps(monkeypatch):
    monkeypatch.setattr(outage, "_FIRST_GAP", 0.05)


def sweep(study, tasks, **overrides):
    for n in range(tasks):
        study.task(f"t{n}")
    result = api.run(study.save(), out=study.out, **overrides)
    return result, Run(result.folder)


def down_for(seconds, fault, after=3):
    """Answers a few calls, then fails for a while, and then answers again."""
    begin = []

    def step(handler):
        if len(handler.server.requests) > after and not begin:
            begin.append(time.monotonic())
        is_down = begin and time.monotonic() < begin[0] + seconds
        (fault if is_down else RIGHT)(handler)

    return step


def failing_on(word, fault):
    return lambda handler: (fault if word in str(handler.body) else RIGHT)(handler)


@pytest.mark.parametrize(
    "fault",
    [error(503), error(429, headers={"Retry-After": "0"}), error(529), drop, BLANK, EMPTY, hang],
    ids=["503", "429", "529", "dropped", "blank", "empty", "silent"],
)
def test_an_outage_is_waited_out_with_few_calls(study, fault):
    with FakeProvider(down_for(0.8, fault)) as server, structlog.testing.capture_logs() as notices:
        study.serve(server.url, deadline=0.25 if fault is hang else 20)
        result, run = sweep(study, 12, concurrency=2)
    assert (result.stop.cause, run.column("turns_to_green")) == ("done", ["1"] * 12)
    assert len(server.requests) < 12 + 50
    assert any("giving up in" in notice["message"] for notice in notices)


def test_patience_runs_out(study):
    with FakeProvider(RIGHT, error(503)) as server:
        study.serve(server.url, patience=0.3)
        result, run = sweep(study, 4, concurrency=1)
    assert result.stop.cause == "server_error" and "patience" in result.stop.detail
    assert sorted(run.column("final_status")) == ["green", *["unfinished"] * 3]


@pytest.mark.parametrize("tasks", [1, 6])
def test_a_prompt_that_always_fails_costs_only_its_own_conversation(study, tasks):
    with FakeProvider(failing_on("Solve t0.", error(500))) as server:
        study.serve(server.url)
        result, run = sweep(study, tasks)
        again = api.resume(result.folder)
    assert (result.stop.cause, again.stop.cause) == ("done", "done")
    assert run.column("final_status") == ["api_failure", *["green"] * (tasks - 1)]
    assert again.scores.spent.tokens == 15 * (tasks - 1 + again.scores.probes.calls)


def test_a_blank_that_recurs_while_others_are_answered_is_the_models_own(study):
    with FakeProvider(failing_on("Solve t0.", EMPTY)) as server:
        study.serve(server.url)
        _, run = sweep(study, 2, max_turns=1)
    assert run.column("error_classes") == ["no_code", ""]


def test_a_rate_limit_that_meets_one_task_alone_is_no_outage(study):
    with FakeProvider(failing_on("Solve t0.", error(429, headers={"Retry-After": "0"}))) as server:
        study.serve(server.url)
        _, run = sweep(study, 3)
    assert run.column("final_status") == ["api_failure", "green", "green"]


def test_a_stream_that_always_breaks_is_tried_little_and_again_last(study):
    with FakeProvider(failing_on("Solve t19.", stream({"choices": []}, is_broken=True))) as server:
        study.serve(server.url)
        result, run = sweep(study, 30, concurrency=1)
    assert run.column("final_status").count("green") == 29
    assert 4 <= result.scores.unanswered.calls <= 6
    assert "Solve t19." in str(server.requests[-1].body)


@pytest.mark.parametrize("fault", [error(401), error(503), hang], ids=["key", "down", "silent"])
def test_one_models_trouble_does_not_stop_the_others(study, fault, monkeypatch):
    monkeypatch.setattr(lane, "_STALL", 0.1)

    def refuse_once_the_other_is_done(handler):
        (error(401) if len(well.requests) == 30 else fault)(handler)

    def silent_until_the_other_is_done(handler):
        wait_for(lambda: len(well.requests) == 30, patience=30)
        error(401)(handler)

    trouble = silent_until_the_other_is_done if fault is hang else refuse_once_the_other_is_done
    with FakeProvider(RIGHT) as well, FakeProvider(RIGHT, trouble) as ill:
        study.serve(ill.url, retry_waits=[0.05] * 3, patience=60, max_tokens=300_000)
        study.settings["models"]["well"] = {"base_url": well.url}
        result, run = sweep(study, 30, concurrency=3)
    assert [row["final_status"] for row in run.rows if row["model"] == "well"] == ["green"] * 30
    assert result.stop.cause == "auth"


def test_calls_that_time_out_count_at_their_worst_case_and_in_no_score(study):
    asked = set()

    def hang_on_each_first_attempt(handler):
        is_new = str(handler.body) not in asked
        asked.add(str(handler.body))
        (hang if is_new else RIGHT)(handler)

    with FakeProvider(hang_on_each_first_attempt) as server:
        study.serve(server.url, deadline=0.5, max_tokens=1000)
        result, run = sweep(study, 40, token_budget=5000, concurrency=4)
    scores = result.scores
    assert run.status == "budget_exceeded" and scores.unanswered.calls == 5
    assert 1000 * scores.unanswered.calls < scores.unanswered.tokens <= scores.spent.tokens < 6100
    assert {row.tokens for row in scores.rows.values()} <= {0, 15}


def test_an_exception_in_our_own_code_loses_no_reply(study, monkeypatch):
    call = Client.call

    def faulty(client, request, *more):
        if request.conversation.task == "t0":
            raise KeyError("a slip")
        return call(client, request, *more)

    monkeypatch.setattr(Client, "call", faulty)
    with FakeProvider(lambda handler: (time.sleep(0.2), RIGHT(handler))) as server:
        study.serve(server.url)
        result, run = sweep(study, 8)
    assert result.stop.cause == "harness_fault" and "a slip" in result.stop.detail
    assert len(run.events("reply_received")) == len(server.requests) > 0


def test_a_budget_that_limits_the_calls_in_flight_is_said_at_the_start(study):
    for n in range(32):
        study.task(f"t{n}")
    with FakeProvider(RIGHT) as server:
        study.serve(server.url)
        flags = ("--concurrency", 32, "--max-tokens", 128_000)
        for more in ((), ("--dry-run",)):
            assert "only 4 calls of m at once, not 32" in study.run(*flags, *more).stderr
