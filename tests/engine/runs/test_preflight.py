"""What is proven before a run starts, and before it resumes."""

import os
import shutil
import sys

import pytest
from study import PYTHON, Run, harness


def test_verify_reports_one_failure_once_with_a_count(study):
    stage = {"name": "build", "command": ["sh", "-c", "echo licence $$ expired >&2; exit 1"]}
    study.settings["cohorts"]["sh"]["stages"] = [stage]
    for number in range(12):
        study.task(f"t{number:02}")
        study.write(f"tasks/t{number:02}.reference.sh", f"echo ok # {number}")
    found = harness("verify", study.save(), expect=1).stdout
    assert found.count("expired") == 1 and "confinement" not in found
    assert "FAILED sh, 12 tasks (t00, t01, t02, ...): the reference fails" in found


def test_verify_names_every_task_whose_reference_fails_where_others_pass(study):
    for name in "abcde":
        study.task(name)
        study.write(f"tasks/{name}.reference.sh", "echo ok" if name == "a" else "exit 3")
    assert "sh, 4 tasks (b, c, d, e)" in harness("verify", study.save(), expect=1).stdout


@pytest.mark.parametrize(
    ("script", "said"),
    [("import rules", "rules.py. If the tool"), ("raise SystemExit(1)", "rejects the expected")],
)
def test_the_match_command_is_tried_on_the_expected_outputs(study, script, said):
    study.write("rules.py", "")
    study.write("judge.py", script)
    study.settings["match"] = [sys.executable, "-S", "{here}/judge.py"]
    for name in "abc":
        study.task(name, "echo ok")
    refusal = study.refusal()
    assert refusal.count(said) == 1 and "3 tasks" in refusal


def test_a_match_script_in_a_folder_of_its_own_imports_its_neighbours(study):
    study.write("judge/rules.py", "import sys; sys.exit(open('actual').read() != 'ok\\n')")
    study.write("judge/main.py", "import rules")
    study.settings["match"] = [sys.executable, "-S", "{here}/judge/main.py"]
    study.task("t", "echo no", "echo ok")
    assert study.run().column("turns_to_green") == ["2"]


def test_a_reference_shows_that_the_expected_text_is_a_pattern(study):
    study.settings["match"] = ["grep", "-qxf", "{expected}", "{actual}"]
    for name in "tu":
        study.task(name, "echo ok", expected_stdout="o[k]\n")
    study.write("tasks/t.reference.sh", "echo ok")
    assert study.run().column("final_status") == ["green"] * 2


def test_a_presets_own_program_is_the_baseline_where_there_is_no_reference(study):
    study.settings["cohorts"] = {"bash": {"language": "bash"}}
    study.task("t", "echo no", "echo 1", expected_stdout="1\n")
    run = study.run()
    assert run.events("run_started")[0]["baselines"]["bash"]["ending"] == "green"
    assert run.column("turns_to_green") == ["2"]


def test_a_missing_toolchain_says_what_to_install(study, tmp_path):
    study.settings["cohorts"] = {"go": {"language": "go"}}
    study.task("t", "")
    assert "Install Go with `apt install golang-go`" in study.refusal(env={"PATH": str(tmp_path)})


@pytest.mark.parametrize("script", ["#!/bin/sh\nno-such-tool\n", "#!/usr/bin/env sh\r\n"])
def test_an_interpreter_that_cannot_start_is_refused(study, script):
    study.write("mysh", script, executable=True)
    study.settings["cohorts"]["sh"] |= {"stages": [], "run": ["{here}/mysh", "prog.sh"]}
    study.task("t", "echo ok")
    assert "the toolchain does not work" in study.refusal()


def test_shell_tests_may_miss_their_function_in_an_empty_program(study):
    study.settings["cohorts"]["sh"] |= {"stages": [], "run": ["bash", "prog.sh"]}
    study.task("t", "f() { :; }", test="set -e; f", entry_point="f", expected_stdout="")
    assert study.run().column("final_status") == ["green"]


def stopped_by_its_budget(study, **options):
    study.task("t", "echo no", "echo ok")
    run = study.run("--token-budget", 100, **options)
    assert run.column("final_status") == ["budget_abort"]
    return run


@pytest.mark.parametrize("is_large", [False, True])
def test_a_change_in_the_lib_of_a_tool_on_path_is_refused(study, tmp_path, is_large):
    prefix = tmp_path / "tool"
    tool = study.write(prefix / "bin/mysh", '#!/bin/sh\nexec sh "$1"\n', executable=True)
    prelude = study.write(prefix / "lib/deep/prelude", "x = 1\n")
    with (prefix / "lib/sparse.so").open("wb") as library:
        library.truncate(50 << 30 if is_large else 1)
    env = {"PATH": f"{tool.parent}:{os.environ['PATH']}"}
    study.settings["cohorts"]["sh"]["run"] = ["mysh", "prog.sh"]
    run = stopped_by_its_budget(study, env=env)
    shutil.copy2(prelude, tmp_path / "aside")
    prelude.write_text("x = 2\n")
    refusal = harness("resume", run, "--token-budget", 999, env=env, expect=2).stderr
    assert "the installation of mysh" in refusal
    if is_large:
        shutil.copy2(tmp_path / "aside", prelude)
    else:
        prelude.write_text("x = 1\n")
    harness("resume", run, "--token-budget", 999, env=env)
    assert run.column("turns_to_green") == ["2"]


def test_a_folder_that_has_moved_is_named_and_can_be_given(study):
    study.write("mysh", 'sh "$1"')
    study.settings["cohorts"]["sh"]["run"] = ["sh", "{here}/mysh", "prog.sh"]
    name = stopped_by_its_budget(study).folder.name
    moved = study.folder.rename(study.folder.with_name("renamed"))
    run = Run(moved / "runs" / name)
    refusal = harness("resume", run, "--token-budget", 999, expect=2).stderr
    assert f"has moved from {study.folder}" in refusal and "--here" in refusal
    harness("resume", run, "--token-budget", 999, "--here", moved)
    assert run.column("turns_to_green") == ["2"] and not study.folder.exists()


def test_function_tests_that_pass_an_empty_program_are_refused(study):
    study.settings["cohorts"] = {"py": PYTHON}
    keys = {"entry_point": "f", "prefix": "def f():\n    return 1\n", "expected_stdout": ""}
    study.task("t", "def f(): return 2", test="assert f()", **keys)
    assert "the empty program passes" in study.refusal()


def test_a_missing_key_is_refused_without_waiting_for_the_references(study):
    study.settings["cohorts"]["sh"]["timeout"] = 3000
    study.serve("http://127.0.0.1:9/v1", api_key_env="NO_SUCH_KEY")
    study.task("t", references={"sh": "sleep 2000"})
    assert "NO_SUCH_KEY" in study.refusal()
