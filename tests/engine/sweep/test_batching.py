"""Sweeps in batches, against a server that keeps a bill."""

import threading

import pytest
from billing_provider import BillingProvider
from fake_provider import drop, error
from study import Run, harness, started, wait_for
from xmodel_harness.engine import api
from xmodel_harness.engine.models import batch_call

APIS = ["chat", "messages", "responses"]


def right_on_turn_two(messages):
    return "echo ok" if len(messages) > 2 else "echo no"


def in_batches(study, server, dialect, tasks=6):
    study.serve(server.url, api=dialect, batch=True, price=server.price, max_tokens=100)
    for n in range(tasks):
        study.task(f"t{n}")


def sweep(study, **overrides):
    result = api.run(study.save(), out=study.out, **overrides)
    return result, Run(result.folder)


def creates_a_batch(handler):
    return handler.command == "POST" and handler.path.endswith("/batches")


@pytest.mark.parametrize("dialect", APIS)
def test_each_round_is_one_batch_at_half_the_price(study, dialect):
    with BillingProvider(right_on_turn_two) as server:
        in_batches(study, server, dialect, tasks=40)
        batched, run = sweep(study)
        assert [len(batch.entries) for batch in server.batches.values()] == [40, 40]
        assert batched.scores.spent.money == pytest.approx(server.billed)
        direct, direct_run = sweep(study, model_settings={"batch": False})
    assert run.text("scores.csv") == direct_run.text("scores.csv")
    assert direct.scores.spent.money == pytest.approx(2 * batched.scores.spent.money)


@pytest.mark.parametrize("dialect", ["chat", "messages"])
@pytest.mark.parametrize("moment", ["before it exists", "before its id is logged", "while it runs"])
def test_a_kill_buys_no_batch_twice(study, dialect, moment, monkeypatch):
    monkeypatch.setattr(batch_call, "_LISTING_LAG", 0)
    with BillingProvider(right_on_turn_two) as server:
        in_batches(study, server, dialect)
        server.hold = True

        def kill_at_creation(handler):
            if not creates_a_batch(handler):
                return None
            wait_for(lambda: harness_process)
            harness_process[0].kill()
            harness_process[0].wait()
            return drop if moment == "before it exists" else None

        harness_process = []
        if moment != "while it runs":
            server.intercept = kill_at_creation
        with started(*study.arguments()) as (process, run):
            harness_process.append(process)
            wait_for(lambda: process.poll() or run.events("batch_submitted"))
        wait_for(lambda: server.batches or moment == "before it exists")
        server.hold, server.intercept = False, lambda _: None
        result = api.resume(run)
    assert run.column("turns_to_green") == ["2"] * 6 and len(server.batches) == 2
    assert result.scores.spent.money == pytest.approx(server.billed)


def test_a_batch_whose_creation_was_never_confirmed_is_found(study):
    def create_and_hang_up(handler):
        if creates_a_batch(handler) and not hidden:
            handler.usual_step()
            hidden.update(server.batches)
            server.batches.clear()  # As a list that lags.
            threading.Timer(1, server.batches.update, [hidden]).start()
            return drop
        return None

    hidden = {}
    with BillingProvider(right_on_turn_two) as server:
        in_batches(study, server, "chat")
        server.intercept = create_and_hang_up
        _, run = sweep(study)
    creations = [each for each in server.requests if each.target.endswith("/batches")]
    assert run.status == "ok" and len(creations) == 2


@pytest.mark.parametrize("dialect", ["chat", "messages"])
def test_expired_and_failed_lines_go_through_the_usual_rules(study, dialect):
    expiring = {"Solve t0."}

    def answer(messages):
        task = messages[1]["content"]
        if task in expiring:
            return expiring.clear()
        return 400 if task == "Solve t1." else "echo ok"

    with BillingProvider(answer) as server:
        in_batches(study, server, dialect, tasks=3)
        _, run = sweep(study)
    assert run.column("final_status") == ["green", "api_failure", "green"]
    assert run.column("first_attempt_green") == ["true", "false", "true"]


def test_a_budget_holds(study):
    with BillingProvider(lambda _: "echo ok # " + "x" * 380) as server:
        in_batches(study, server, "messages", tasks=30)
        result, run = sweep(study, token_budget=1000)
    assert run.status == "budget_exceeded" and 1000 <= result.scores.spent.tokens < 1130


def test_a_server_without_batches_stops_the_model_and_a_resume_can_go_without(study):
    with BillingProvider(right_on_turn_two) as server:
        in_batches(study, server, "chat")
        server.intercept = lambda handler: None if "/chat/" in handler.path else error(404)
        result, run = sweep(study)
        assert result.stop.cause == "configuration" and "batch" in result.stop.detail
        harness("resume", run, "--set", "batch=false")
    assert run.status == "ok"


def test_a_batch_that_is_gone_is_kept_until_the_user_gives_it_up(study):
    with BillingProvider(right_on_turn_two) as server:
        in_batches(study, server, "chat")
        server.intercept = lambda handler: error(404) if "batch-1" in handler.path else None
        result, run = sweep(study)
        assert "--retry-all" in result.stop.detail
        assert api.resume(run).stop.detail and len(server.batches) == 1
        result = api.resume(run, retry_all=True)
    assert run.status == "ok" and result.scores.unanswered.calls == 6


@pytest.mark.parametrize(("status", "batches"), [(404, 2), (401, 1)])
def test_only_an_old_batch_is_given_up_and_never_for_a_bad_key(study, status, batches):
    with BillingProvider(right_on_turn_two) as server:
        in_batches(study, server, "chat")
        server.intercept = lambda handler: error(status) if "batch-" in handler.path else None
        _, run = sweep(study)
        assert api.resume(run, retry_all=True).stop.detail
    assert len(server.batches) == batches


def test_a_pending_batch_leaves_a_share_of_the_budget_to_other_models(study):
    with BillingProvider(lambda _: "echo ok") as server:
        in_batches(study, server, "chat", tasks=30)
        study.settings["models"]["live"] = {"base_url": server.url, "max_tokens": 100}
        server.hold = True
        with started(*study.arguments("--token-budget", 2000)) as (_, run):
            wait_for(lambda: len(run.events("conversation_ended")) == 30, patience=30)


def test_a_stuck_batch_does_not_hang_the_other_models(study):
    with BillingProvider(lambda _: "echo ok # " + "x" * 380) as server:
        in_batches(study, server, "chat", tasks=30)
        study.settings["models"]["live"] = {"base_url": server.url, "max_tokens": 100}
        server.intercept = lambda handler: error(404) if "batch-1" in handler.path else None
        with started(*study.arguments("--token-budget", 2000)) as (process, _):
            assert process.wait(60) == 1


def test_one_call_warms_a_long_spec_before_the_others_start(study):
    study.write("spec.md", "A rule of the language.\n" * 800)
    with BillingProvider(lambda _: "echo ok", delay=0.2) as server:
        in_batches(study, server, "messages", tasks=8)
        result, _ = sweep(study, model_settings={"batch": False})
    assert sum(row.cache_write_tokens >= 4800 for row in result.scores.rows.values()) == 1
    assert result.scores.spent.money == pytest.approx(server.billed)
