import csv
import io
import json
import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest
from fake_provider import FakeProvider
from study import COMMAND, SHELL, Study, harness
from xmodel_harness.engine import api


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    study = Study(tmp_path_factory.mktemp("commands"))
    study.settings["cohorts"] = {"a": SHELL, "b": SHELL}
    study.task("t1", "echo ok")
    study.task("t2", "echo no", "echo ok")
    return study.run()


def test_show_prints_one_conversation_or_the_choices(run):
    shown = harness("show", run, "b", "t2").stdout
    assert "echo no" in shown and 'wrong output, got "no\\n"' in shown
    assert harness("show", run, "--cohort", "b", "--task", "t2").stdout == shown
    assert "mock/a/t2/1  green" in harness("show", run, "t2", expect=2).stderr


def test_replay_does_not_write_into_another_run(run, tmp_path):
    (tmp_path / "events.jsonl").write_text("another")
    assert "another run's log" in harness("replay", run, "--out", tmp_path, expect=2).stderr


def test_export_by_conversation_and_by_turn(run, tmp_path):
    assert len(list(csv.DictReader(io.StringIO(harness("export", run).stdout)))) == 4
    harness("export", run, "--by", "turn", "--out", tmp_path / "turns.jsonl")
    turns = map(json.loads, (tmp_path / "turns.jsonl").read_text().splitlines())
    assert sorted(row["turn"] for row in turns) == [1, 1, 1, 1, 2, 2]
    (saved := tmp_path / "saved.jsonl").write_bytes(run.log.read_bytes())
    harness("export", saved, "--out", saved, expect=2)
    harness("report", run, "--out", run.log, expect=2)


def test_compare_prints_json(run):
    rows = {row["metric"]: row for row in json.loads(harness("compare", run, "--json").stdout)}
    assert rows.keys() == {"green", "first_attempt", "repair", "tokens", "by_turn"}
    assert [rows["green"][key] for key in ("a", "b", "tasks", "difference", "p")] == [
        "a",
        "b",
        2,
        0,
        1,
    ]


@pytest.mark.parametrize(
    "command", ["replay", "compare", "report", "status", "show a t1", "export"]
)
def test_reading_a_run_starts_no_process_and_opens_no_connection(run, command):
    barred = (
        "import seccompy\nf = seccompy.Filter()\n"
        "for call in ('execve', 'execveat', 'socket', 'connect'): f.kill(call)\nf.load()\n"
        "from xmodel_harness.engine.cli.main import main\nmain()"
    )
    before = run.log.read_bytes()
    name, *rest = command.split()
    assert harness(name, run, *rest, command=(sys.executable, "-c", barred)).stdout
    assert run.log.read_bytes() == before


def test_a_dry_run_forecasts_and_spends_nothing(study):
    for n in range(40):
        study.task(f"t{n}")
    with FakeProvider() as server:
        study.serve(server.url, max_tokens=1000, price={"input": 1000, "output": 2000})
        done = harness(*study.arguments("--dry-run", "--samples", 2, "--cost-budget", 5))
    assert server.requests == [] and not study.out.exists()
    assert "conversations: 80 " in done.stdout
    assert "tokens: about 8,560 to 2,002,800; the budget of 500,000 may run out" in done.stdout
    assert "money: about 16.56 to 2,402.80; the budget of 5 is too small" in done.stdout
    assert "detectable difference: about " in done.stdout
    assert "temperature 0" in done.stderr


def test_a_run_can_select_cohorts_and_tasks(study):
    study.settings["cohorts"] = {"a": SHELL, "b": SHELL | {"run": ["not-installed"]}}
    for task in ("easy1", "easy2", "hard1", "hard2"):
        study.task(task, "echo ok")
    run = study.run("--cohort", "a", "--task", "easy*", "--task", "hard2")
    assert run.column("task_id") == ["easy1", "easy2", "hard2"]


def test_init_never_overwrites(tmp_path):
    (tmp_path / "shell.md").write_text("mine")
    assert "never overwrites" in harness("init", tmp_path, expect=2).stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_progress_is_a_live_bar_on_a_terminal_and_plain_lines_elsewhere(study):
    study.task("t", "echo ok")
    plain = study.run().stderr
    assert "1/1 conversations, 1 green, 100 tokens\n" in plain and "\x1b" not in plain
    ours, theirs = pty.openpty()
    command = [COMMAND, *map(str, study.arguments())]
    screen = b""
    with subprocess.Popen(
        command, stdout=theirs, stderr=theirs, env=os.environ | {"TERM": "xterm"}
    ):
        os.close(theirs)
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                screen += chunk
    os.close(ours)
    assert b"\x1b[?25l" in screen and b"1/1 conversations, 1 green" in screen


def test_the_api_runs_resumes_and_reads(study):
    study.task("t", "echo no", "echo ok")
    study.arguments()
    mock = study.folder / "mock.json"
    stopped = api.run(study.file, out=study.out, mock=mock, token_budget=1)
    assert (stopped.stop.cause, stopped.scores.run_status) == ("budget", "budget_exceeded")
    finished = api.resume(stopped.folder, token_budget=1000)
    assert finished.scores.rows == api.scores(finished.folder).rows
    ((_, turns),) = api.conversations(finished.folder)
    assert [turn.program for turn in turns] == ["echo no", "echo ok"]
    with pytest.raises(api.InputError, match="Did you mean `samples`"):
        api.run(study.file, sample=2)
    with pytest.raises(api.InputError, match="must be a list"):
        api.run(study.file, models="one")


def test_a_pipe_named_as_the_output_is_written_to_and_not_replaced(run, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with subprocess.Popen(["cat", pipe], stdout=subprocess.PIPE, text=True) as reader:
        harness("export", run, "--out", pipe)
        assert reader.stdout.read() == harness("export", run).stdout
    assert pipe.is_fifo()
