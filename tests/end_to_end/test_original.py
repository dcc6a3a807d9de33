"""The original experiment's acceptance tests, through the real compiler, and the suite."""

import json
import re
import shutil
from pathlib import Path

import pytest
from study import COMMAND, ROOT, Run, harness

MASTER = ROOT / "master"
MINIAIL = Path(COMMAND).with_name("miniail")
NO_VENV = {"PATH": "/usr/bin:/bin"}


def original(out, *flags, **options):
    done = harness(
        *("--rendered", MASTER / "rendered", "--tasks", MASTER / "tasks", "--out", out),
        *("--model", "mock", "--mock", MASTER / "demo.mock.json", *flags),
        **options,
    )
    return Run(done.stdout.strip(), done.stderr)


def test_every_reference_is_green():
    assert harness("verify", MASTER / "experiment.toml").stdout == "8 of 8 references are green.\n"


def test_a_full_mock_run(tmp_path):
    run = original(tmp_path, env=NO_VENV)
    assert re.fullmatch(r"\d{4}-\d\d-\d\d-[0-9a-f]{6}", run.folder.name)
    header, *rows = run.text("scores.csv").splitlines()
    assert header == (
        "cohort,task_id,first_attempt_green,turns_to_green,prompt_tokens,completion_tokens,"
        "error_classes,final_status"
    )
    assert (run.status, run.column("cohort")) == ("ok", ["json"] * 4 + ["ailx"] * 4)
    assert rows[2].startswith("json,t3_main_prints,false,2,")
    assert rows[4] == "ailx,t1_add_three,false,INF,5000,1000,parse,turn_limit"
    names = ("program.ailx", "request.json", "response.json", "check_stderr.txt", "run_stdout.txt")
    on_disk = {path.name for path in (run.folder / "per_cohort/ailx/t1_add_three").iterdir()}
    assert on_disk == {f"turn_{turn}_{name}" for turn in range(1, 6) for name in names}
    assert "at byte" in run.text("per_cohort/ailx/t1_add_three/turn_1_check_stderr.txt")
    assert "at byte" not in run.checks("t1_add_three", "ailx")[0]["feedback"]
    assert "- most common error class: parse (x1)\n" in run.text("summary.md")
    assert "(bundled)" in run.stderr and "(bundled)" in run.events()[0]["ail"]


def test_the_same_with_a_small_budget(tmp_path):
    run = original(tmp_path, "--token-budget", 1500)
    assert (run.status, len(run.rows)) == ("budget_exceeded", 8)
    assert ",budget_abort\n" in run.text("scores.csv")


@pytest.mark.parametrize("origin", ["AIL_BIN", "PATH"])
def test_another_compiler_is_used_and_named(tmp_path, origin):
    ail = tmp_path / "ail"
    ail.write_text(f'#!/bin/sh\nexec "{MINIAIL}" "$@"\n')
    ail.chmod(0o755)
    env = (
        {"AIL_BIN": str(ail), **NO_VENV}
        if origin == "AIL_BIN"
        else {"PATH": f"{tmp_path}:/usr/bin"}
    )
    run = original(tmp_path / "runs", "--max-turns", 1, env=env)
    assert run.column("final_status").count("green") == 6
    assert f"from {origin}" in run.stderr and f"from {origin}" in run.text("summary.md")


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (None, "not an executable file"),
        ("exit 3", "AIL_BIN"),
        ('[ "$1" = --version ] || { echo unknown schema >&2; exit 1; }', "unknown schema"),
    ],
)
def test_a_missing_broken_or_mismatched_compiler_costs_nothing(tmp_path, script, message):
    ail = tmp_path / "ail"
    if script:
        ail.write_text(f"#!/bin/sh\n{script}\n")
        ail.chmod(0o755)
    assert message in original(tmp_path / "runs", env={"AIL_BIN": str(ail)}, expect=2).stderr
    assert not (tmp_path / "runs").exists()


def test_the_flags_name_the_users_own_specs_and_tasks(tmp_path):
    for name in ("json", "ailx"):
        (tmp_path / f"{name}.md").write_text(f"My {name} spec.")
    for path in MASTER.glob("tasks/t2*"):
        shutil.copy(path, tmp_path)
    run = original("runs", "--rendered", ".", "--tasks", ".", cwd=tmp_path)
    request = Run(tmp_path / run.folder).text("per_cohort/ailx/t2_length/turn_1_request.json")
    assert json.loads(request)[0]["content"] == "My ailx spec."


def test_version_and_help():
    assert re.fullmatch(r"xmodel-harness \d+\.\d+\.\d+\n", harness("--version").stdout)
    assert "--rendered" in harness("--help").stdout
    assert "--rendred" in harness("--rendred", "x", expect=2).stderr


@pytest.mark.extended
def test_the_suite_is_green_in_every_cohort(tmp_path):
    harness("init", tmp_path, "--from", "suite")
    assert harness("verify", tmp_path).stdout == "120 of 120 references are green.\n"
    tasks = [json.loads(path.read_text()) for path in tmp_path.glob("tasks/*.task.json")]
    assert len(tasks) == 30 and all(len(task["cases"]) >= 5 for task in tasks)
