"""Whole runs against loopback servers: failing providers, crashes, resumes and replays."""

import json
import random
import resource
import shutil
import signal
import threading
from urllib.request import urlopen

import pytest
from fake_provider import FakeProvider, completion, drop, error, hang
from study import COMMAND, Run, Study, harness, model_server, reply, started, wait_for, workload

RIGHT, WRONG = completion("echo ok"), completion("echo no")
SECRET = "sk-test-0123456789abcdef"


def replies(run):
    return [(*event["conversation"], event["turn"]) for event in run.events("reply_received")]


def requests_to(url):
    with urlopen(f"{url}/stats") as answer:
        return json.load(answer)["requests"]


def test_kills_and_torn_lines_lose_nothing_and_buy_nothing_twice(study, tmp_path):
    chance = random.Random(0)
    with model_server(latency=0.02) as url:
        workload(study, url, tasks=48)
        unbroken = study.run()
        arguments, kills = study.arguments("--concurrency", 4), 0
        for kills in range(1, 5):  # noqa: B007
            with started(*arguments) as (process, run):
                goal = len(replies(run)) + chance.randint(1, 25)
                wait_for(lambda: len(replies(run)) >= goal)  # noqa: B023
                process.kill()
            assert run.status == "incomplete"
            with run.log.open("ab") as log:
                log.write(b'{"seq":999,"time":"2')
            arguments = ("resume", run)
        harness("resume", run)
        assert requests_to(url) <= 2 * len(replies(unbroken)) + 4 * kills
    assert sorted(replies(run)) == sorted(replies(unbroken))
    assert run.text("scores.csv") == unbroken.text("scores.csv")
    assert len(list(run.folder.glob("events.jsonl.torn-*"))) == kills
    assert run.text("events.jsonl").count("Write a program.") == 1
    alone = tmp_path / "alone"
    alone.mkdir()
    shutil.copy(run.log, alone)
    harness("replay", alone, "--artifacts")
    assert Run(alone).files() == run.files()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_second_interrupt_keeps_what_came_and_leaves_the_call_in_flight(study, stop):
    study.task("t")
    with FakeProvider(WRONG, hang, RIGHT) as server:
        study.serve(server.url)
        with started(*study.arguments()) as (process, run):
            wait_for(lambda: len(server.requests) == 2)
            assert harness("status", run).stdout.startswith("running")
            assert "locked" in harness("resume", run, expect=2).stderr
            process.send_signal(stop)
            assert any("Interrupt again" in line for line in process.stderr)
            process.send_signal(stop)
            assert process.wait(30) == 130
            assert f"xmodel-harness resume {run}" in process.stderr.read()
        assert (run.status, run.column("final_status")) == ("incomplete", ["unfinished"])
        harness("resume", run)
    assert len(server.requests) == 3
    assert run.text("scores.csv").endswith("sh,t,false,2,20,10,output,green\n")
    assert "1 call never answered" in harness("status", run).stdout


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_the_first_interrupt_waits_for_the_call_in_flight(study, stop):
    study.task("t")
    released = threading.Event()
    with FakeProvider(lambda handler: (released.wait(30), RIGHT(handler))) as server:
        study.serve(server.url)
        with started(*study.arguments()) as (process, run):
            wait_for(lambda: server.requests)
            process.send_signal(stop)
            assert any("calls in flight" in line for line in process.stderr)
            released.set()
            assert process.wait(30) == 130
        harness("resume", run)
    assert (len(server.requests), run.status) == (1, "ok")


def test_spending_carries_across_resumes(study):
    study.task("t", reply("echo no", 100), reply("echo no", 50), reply("echo ok", 10))
    run = study.run("--token-budget", 100)
    assert (run.status, run.column("prompt_tokens")) == ("budget_exceeded", ["100"])
    before = run.log.read_bytes()
    harness("resume", run)
    assert run.log.read_bytes() == before
    (study.folder / "mock.json").unlink()
    harness("resume", run, "--token-budget", 150)
    assert (run.column("final_status"), run.column("prompt_tokens")) == (["budget_abort"], ["150"])
    harness("resume", run, "--token-budget", 151)
    assert (run.status, run.column("prompt_tokens")) == ("ok", ["160"])


def test_a_money_budget_spans_differently_priced_models(study):
    for n in range(6):
        study.task(f"t{n}", reply("echo ok", 1_000_000))
    prices = {"cheap": {"input": 1, "output": 1}, "dear": {"input": 4, "output": 4}}
    study.settings |= {"token_budget": 10**9, "models": {"cheap": {"price": prices["cheap"]}}}
    study.settings["models"]["dear"] = {}
    assert "models.dear.price" in study.refusal("--cost-budget", 9)
    study.settings["models"]["dear"] = {"price": prices["dear"]}
    run = study.run("--cost-budget", 9)
    assert run.status == "budget_exceeded"
    assert 9 <= sum(event["cost"] for event in run.events("reply_received")) < 9 + 4
    harness("resume", run, "--cost-budget", 100)
    assert (run.status, sum(event["cost"] for event in run.events("reply_received"))) == ("ok", 30)


def test_a_dead_endpoint_measures_nothing_and_a_later_resume_finishes(study):
    study.task("a")
    study.task("b")
    with FakeProvider(drop) as server:
        study.serve(server.url)
        run = study.run(expect=1)
        harness("resume", run, expect=1)
    assert (run.status, set(run.column("final_status"))) == ("incomplete", {"unfinished"})
    assert run.column("error_classes") == ["", ""]
    with FakeProvider(RIGHT) as server:
        harness("resume", run, "--base-url", server.url)
    assert run.column("turns_to_green") == ["1", "1"]
    assert run.events("settings_changed")[0]["models"]["m"]["base_url"] == server.url


def test_a_rate_limit_spends_no_turn(study):
    study.task("t")
    with FakeProvider(error(429, headers={"Retry-After": "0.01"}), error(503), RIGHT) as server:
        study.serve(server.url)
        run = study.run()
    assert run.column("first_attempt_green") == ["true"]
    assert len(run.events("call_failed")) == 2


def test_five_samples_are_five_calls(study):
    study.task("t")
    with FakeProvider(RIGHT) as server:
        study.serve(server.url)
        run = study.run("--samples", 5)
    assert len(server.requests) == 5
    assert [(row["model"], row["sample"]) for row in run.rows] == [
        ("m", str(n)) for n in range(1, 6)
    ]
    assert run.text("per_cohort/sh/t/m/5/turn_1_program.sh") == "echo ok"
    assert "temperature 0" in run.stderr


def test_calls_in_flight_are_not_bounded_by_the_cores(study):
    everyone = threading.Barrier(100, timeout=60)
    study.task("t")
    with FakeProvider(lambda handler: (everyone.wait(), RIGHT(handler))) as server:
        study.serve(server.url, max_tokens=10)
        run = study.run("--samples", 100, "--concurrency", 100)
    assert run.column("turns_to_green") == ["1"] * 100


@pytest.mark.parametrize(
    ("script", "status", "exit_status"), [((WRONG,), "context_limit", 0), ((), "api_failure", 1)]
)
def test_outgrowing_the_window_is_measured_only_after_a_turn(study, script, status, exit_status):
    study.task("t")
    with FakeProvider(*script, error(400, code="context_length_exceeded")) as server:
        study.serve(server.url)
        run = study.run(expect=exit_status)
        assert "1/1 conversations" in harness("resume", run, expect=exit_status).stderr
    assert run.column("final_status") == [status]
    assert len(server.requests) == len(script) + 1


def test_a_refused_parameter_can_be_changed_on_resume(study):
    study.task("t")
    refusal = error(400, "Unsupported value: 'temperature'", param="temperature")
    with FakeProvider(refusal, RIGHT) as server:
        study.serve(server.url)
        run = study.run(expect=1)
        harness("resume", run, "--set", "temperature=omit")
    assert ["temperature" in request.body for request in server.requests] == [True, False]
    assert run.status == "ok"


def test_a_key_goes_only_to_its_own_endpoint_and_into_no_file(study):
    study.task("t")
    env = {"MY_KEY": SECRET, "IONOS_API_TOKEN": SECRET}
    with FakeProvider(error(401, f"Bad key {SECRET}")) as own, FakeProvider(RIGHT) as other:
        study.serve(own.url, api_key_env="MY_KEY")
        run = study.run(env=env, expect=1)
        harness("resume", run, "--base-url", other.url, env=env)
        study.run("--base-url", other.url, env=env)
        study.run("--model", "new", "--base-url", other.url, env=env)
    assert own.requests[0].headers["authorization"] == f"Bearer {SECRET}"
    assert [request.headers.get("authorization") for request in other.requests] == [None] * 3
    assert "MY_KEY" in run.stderr and SECRET not in run.stderr
    assert not [p for p in study.out.rglob("*") if p.is_file() and SECRET in p.read_text()]


def test_resume_uses_the_recorded_spec_and_says_so(study):
    study.task("t", "echo no", "echo ok")
    run = study.run("--token-budget", 1)
    study.write("spec.md", "Something else.")
    shutil.rmtree(study.folder / "tasks")
    assert "the recorded one is used" in harness("resume", run, "--token-budget", 999).stderr
    assert "Write a program." in run.text("per_cohort/sh/t/turn_2_request.json")


def test_an_overflow_after_a_supplied_attempt_is_not_measured_and_can_be_retried(study):
    study.task("t", first_attempt="echo no")
    with FakeProvider(error(400, code="context_length_exceeded"), RIGHT) as server:
        study.serve(server.url)
        run = study.run(expect=1)
        assert run.column("final_status") == ["api_failure"] and "--retry-all" in run.stderr
        harness("resume", run, "--deadline", 99, expect=1)
        assert run.events("settings_changed")[0]["models"]["m"]["deadline"] == 99
        harness("resume", run, "--retry-all")
    assert run.column("turns_to_green") == ["2"]


def test_a_server_that_never_answers_stops_the_sweep(study):
    for n in range(9):
        study.task(f"t{n}")
    with FakeProvider(hang) as server:
        study.serve(server.url, deadline=0.05)
        run = study.run("--concurrency", 1, expect=1)
    assert run.events("sweep_stopped")[0]["cause"] == "timeout" and len(server.requests) < 18


def test_a_wrong_model_id_can_be_mended_until_the_model_has_replied(study):
    study.task("t")
    with FakeProvider(error(404), WRONG) as server:
        study.serve(server.url, id="typo")
        run = study.run("--token-budget", 1, expect=1)
        harness("resume", run, "--model", "typo", "--set", "id=right")
        assert "already replied" in harness("resume", run, "--set", "id=other", expect=2).stderr
    assert [request.body["model"] for request in server.requests] == ["typo", "right"]


def test_a_closed_stderr_does_not_stop_paid_work(study):
    study.task("t")
    with FakeProvider(error(503), RIGHT) as server:
        study.serve(server.url)
        with started(*study.arguments()) as (process, run):
            process.stderr.close()
            assert process.wait(60) == 0
    assert run.status == "ok"


def test_a_log_that_cannot_grow_stops_the_sweep_resumably(study):
    with model_server() as url:
        workload(study, url, tasks=24)
        limit = (40_000, resource.RLIM_INFINITY)
        run = study.run(
            expect=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit)
        )
        assert "cannot write the log" in run.stderr and run.status == "incomplete"
        harness("resume", run)
        assert run.text("scores.csv") == study.run().text("scores.csv")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    study = Study(tmp_path_factory.mktemp("finished"))
    study.task("quick", "echo ok")
    study.task("slow", "if", "echo no", "echo ok")
    return study.run()


def test_replay_can_lower_the_turn_limit_into_another_folder(finished, tmp_path):
    assert "--out" in harness("replay", finished, "--max-turns", 2, expect=2).stderr
    harness("replay", finished, "--max-turns", 6, "--out", tmp_path, expect=2)
    harness("replay", finished, "--max-turns", 2, "--out", tmp_path, "--artifacts")
    assert (
        Run(tmp_path)
        .text("scores.csv")
        .endswith("sh,slow,false,INF,200,0,output;syntax,turn_limit\n")
    )
    assert not list(tmp_path.glob("per_cohort/sh/slow/turn_3*"))


@pytest.mark.parametrize("command", ["resume", "replay", "status", "report", "recheck"])
def test_a_damaged_log_stops_with_its_line_and_nothing_changes(finished, tmp_path, command):
    damaged = finished.log.read_bytes().replace(b'"content":"if"', b'"content":"IF"') + b"{torn"
    line = damaged[: damaged.index(b'"IF"')].count(b"\n") + 1
    (tmp_path / "events.jsonl").write_bytes(damaged)
    assert f"line {line}: checksum" in harness(command, tmp_path, expect=2).stderr
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [damaged]


@pytest.mark.parametrize("closed", ["2>&-", ">&-", "<&- >&- 2>&-"])
def test_closed_streams_change_nothing(study, closed):
    study.task("t", "echo no", "echo ok")
    harness(*study.arguments(), command=("sh", "-c", f'"$0" "$@" {closed}', COMMAND))
    (run,) = map(Run, study.out.iterdir())
    assert run.column("turns_to_green") == ["2"] and run.events("sweep_stopped")


def test_a_resume_between_a_check_and_its_ending_counts_it_once(study):
    study.task("t", "echo ok")
    run = study.run()
    lines = run.log.read_bytes().splitlines(keepends=True)
    run.log.write_bytes(b"".join(lines[:-2]))
    assert "1/1 conversations, 1 green" in harness("resume", run).stderr


def test_a_resume_mends_the_per_turn_files_that_a_crash_spoilt(study):
    study.task("t", "echo no", "echo ok")
    run = study.run()
    spoilt = {"1_program.sh": "", "2_program.sh": "echo OK", "1_run_stdout.txt": "no\nand more"}
    paths = {run.folder / f"per_cohort/sh/t/turn_{name}": text for name, text in spoilt.items()}
    before = [path.read_text() for path in paths]
    for path, text in paths.items():
        path.write_text(text)
    harness("resume", run)
    assert [path.read_text() for path in paths] == before


def test_a_run_can_go_without_its_per_turn_files(study):
    study.task("t", "echo no", "echo ok")
    whole, run = study.run(), study.run("--no-artifacts", "--token-budget", 1)
    harness("resume", run, "--token-budget", 999)
    assert run.status == "ok" and not (run.folder / "per_cohort").exists()
    harness("replay", run, "--artifacts")
    assert {*run.files()} == {*whole.files()}


@pytest.mark.parametrize(
    ("match", "references", "is_named"),
    [("exact", {}, True), ("trim", {}, False), ("exact", {"sh": r"printf 'ok\r\n'"}, False)],
)
def test_windows_lines_that_nothing_shows_to_be_meant_are_named(study, match, references, is_named):
    study.settings |= {"match": match, "max_turns": 1}
    study.task("t", "echo ok", expected_stdout="ok\r\n", references=references)
    assert (r"task t expects lines that end in \r\n" in study.run().stderr) == is_named
