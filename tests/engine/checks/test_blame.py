"""The rule of blame, with real tools: crashes, accidents and `match` commands that break."""

import shutil
import signal
import sys

import psutil
import pytest
from study import SHELL, Study, started, wait_for

PYTHON = [sys.executable, "-S"]
COMPILER = """
import os, sys
source = open("prog.sh").read()
if "raise" in source: {}["missing"]
if "group" in source: raise ExceptionGroup("passes", [KeyError()])
if "abort" in source: os.abort()
if "status" in source: sys.exit(101)
if "reject" in source: sys.exit("prog.sh:1: error: Permission denied: /usr/lib/nonesuch")
if "ice" in source: sys.exit("prog.sh:1:2: internal compiler error: in expand")
if "quote" in source: sys.exit("error: in\\n  1 | internal compiler error")
if "oops" in source: sys.exit("Oops, that is our bug")
if "eval" in source: exec(compile("1 / 0", "prog.sh", "exec"))
"""
# By cohort and program. `worded` has a crash_pattern, and `hidden` a hidden stage.
CLASSES = {
    "plain": {
        **dict.fromkeys(("raise", "group", "abort", "status", "ice"), "compiler_crash"),
        **dict.fromkeys(("reject", "quote", "oops", "eval"), "build"),
        "./$0": "runtime",
        "cat /etc/shadow": "runtime",
        "cd /; cat etc/shadow; ls /*; exit 1": "runtime",
        "echo cannot start ./x >&2; exit 126": "runtime",
        "echo ok": None,
    },
    "worded": {
        **dict.fromkeys(("oops", "abort", "echo our bug >&2; exit 1"), "compiler_crash"),
        "raise": "build",
    },
    "hidden": {"abort": "build", "raise": "build", "status": "compiler_crash"},
}
PROGRAMS = list({program: None for classes in CLASSES.values() for program in classes})


@pytest.fixture(scope="module")
def crashes(tmp_path_factory):
    study = Study(tmp_path_factory.mktemp("crashes"))
    study.write("compiler.py", COMPILER)
    stage = {"name": "build", "command": [*PYTHON, "{here}/compiler.py"], "fault_statuses": [101]}
    study.settings["cohorts"] = {
        "plain": SHELL | {"stages": [stage]},
        "worded": SHELL | {"stages": [stage], "crash_pattern": "our bug"},
        "hidden": SHELL | {"stages": [stage | {"hidden": True}]},
    }
    for number, program in enumerate(PROGRAMS):
        for cohort, classes in CLASSES.items():
            study.task(f"t{number}", program if program in classes else "", cohort=cohort)
    return study.run("--max-turns", 1)


@pytest.mark.parametrize(("cohort", "program"), [(c, p) for c in CLASSES for p in CLASSES[c]])
def test_every_failure_that_repeats_is_scored_and_crashes_have_their_class(
    crashes, cohort, program
):
    (check,) = crashes.checks(f"t{PROGRAMS.index(program)}", cohort)
    assert check.get("error_class") == CLASSES[cohort][program]
    assert crashes.status == "ok"


def test_any_number_of_crashes_in_a_row_are_failures(study):
    stage = {"name": "build", "command": ["sh", "prog.sh"]}
    study.settings["cohorts"]["sh"]["stages"] = [stage]
    for number in range(22):
        study.task(f"t{number:02}", "kill -SEGV $$" if number < 20 else "echo ok")
    run = study.run("--max-turns", 1)
    assert run.column("error_classes") == ["compiler_crash"] * 20 + [""] * 2


@pytest.mark.extended
@pytest.mark.skipif(not shutil.which("rustc"), reason="rustc is not installed")
def test_programs_that_crash_rustc_or_exhaust_its_memory(study):
    study.settings |= {"cohorts": {"rust": {"language": "rust"}}, "limits": {"memory_mb": 500}}
    study.task("deep", f"fn main() {{ let _ = {'(' * 50_000}1{')' * 50_000}; }}")
    study.task("huge", 'static A: [u8; 1 << 31] = [1; 1 << 31]; fn main() { println!("{:p}", &A) }')
    study.task("right", 'fn main() { println!("ok") }')
    study.task("wrong", "fn main() { x }")
    run = study.run("--max-turns", 1)
    assert run.column("error_classes") == ["compiler_crash", "compiler_crash", "", "compile"]


def test_a_program_is_not_blamed_for_what_is_done_to_it_once(study):
    """Each program sleeps for a time of its own, by which the test knows its process."""
    stage = {"name": "build", "command": ["sh", "-c", "! grep -q helper prog.sh || sleep 0.41"]}
    study.settings["cohorts"]["sh"] |= {"stages": [stage], "timeout": 1}
    study.task("helper_killed", "echo ok # helper")
    study.task("ended", "echo ok; exec sleep 0.42")
    study.task("paused", "echo ok; exec sleep 0.43")
    accidents = {"0.41": signal.SIGKILL, "0.42": signal.SIGTERM, "0.43": signal.SIGSTOP}
    with started(*study.arguments("--max-turns", 1)) as (process, run):

        def befall():
            for child in psutil.Process(process.pid).children(recursive=True):
                try:
                    name, *words = child.cmdline() or [""]
                    if name == "sleep" and words[0] in accidents:
                        child.send_signal(accidents.pop(words[0]))
                except psutil.Error:
                    continue
            return not accidents

        wait_for(befall)
        assert process.wait(60) == 0
    assert run.column("final_status") == ["green"] * 3


JUDGE = """
import sys
expected, actual = (open(name).read() for name in sys.argv[1:3])
if "Traceback" in actual: sys.exit(actual)
assert "wrong" not in actual
sys.exit(float(actual) != float(expected))
"""


def test_an_uncaught_exception_in_the_match_command_is_its_own_fault(study):
    study.write("judge.py", JUDGE)
    study.settings["match"] = [*PYTHON, "{here}/judge.py"]
    forged = "echo 'Traceback (most recent call last):'; echo '  File \"x\"'"
    programs = {"a": "echo 1.0", "b": "echo 2", "c": "echo wrong", "d": forged, "e": "echo one"}
    for name, program in programs.items():
        study.task(name, program, expected_stdout="1\n")
    run = study.run("--max-turns", 1, expect=1)
    assert run.column("final_status") == ["green", *["turn_limit"] * 3, "unfinished"]
    assert "ValueError" in run.stderr


def test_a_first_line_that_names_no_interpreter_is_the_models_failure(study):
    study.settings["max_turns"] = 1
    study.settings["cohorts"]["sh"]["run"] = ["./prog.sh"]
    study.task("through_a_file", "#!/bin/sh/\necho ok")
    study.task("to_itself", "#!./prog.sh\necho ok")
    study.task("well", "#!/bin/sh\necho ok")
    assert study.run().column("final_status") == ["turn_limit", "turn_limit", "green"]


def test_a_refusal_that_did_no_harm_excuses_no_failure(study):
    study.write("lib/helper.py", "def half(x):\n    return x / 2\n")
    cohort = {"language": "python", "env": {"PYTHONPATH": "{here}/lib"}, "uses": ["lib"]}
    study.settings |= {"max_turns": 1, "cohorts": {"py": cohort}}
    study.task("plain", "import helper\nhelper.half('x')")
    study.task("wordy", "import helper\nraise OSError('Permission denied')")
    assert study.run().column("final_status") == ["turn_limit"] * 2


# Each loads a module beside it, but only for a program that says `more`.
INTERPRETERS = {
    "py": ("python3", "if 'more' in open('prog.sh').read(): import more\nprint('ok')"),
    "js": (
        "node",
        "if (require('fs').readFileSync('prog.sh').includes('more')) require('./more')\n"
        "console.log('ok')",
    ),
    "rb": ("ruby", "require_relative 'more' if File.read('prog.sh')['more']\nputs 'ok'"),
}


@pytest.mark.parametrize("extension", INTERPRETERS)
def test_a_module_that_a_tool_needs_only_at_times_is_not_the_models_fault(study, extension):
    command, source = INTERPRETERS[extension]
    if not shutil.which(command):
        pytest.skip(f"{command} is not installed")
    study.write(f"tool.{extension}", source)
    study.write(f"more.{extension}", "")
    cohort = SHELL | {"stages": [], "run": [command, f"{{here}}/tool.{extension}"]}
    study.settings |= {"max_turns": 1, "cohorts": {"own": cohort}}
    study.task("plain", "less")
    study.task("needy", "more")
    run = study.run(expect=1)
    assert run.column("final_status") == ["unfinished", "green"]
    assert f"more.{extension}. If the toolchain needs it" in run.stderr


@pytest.mark.skipif(not shutil.which("ruby"), reason="ruby is not installed")
def test_a_library_that_does_not_exist_is_the_models_failure(study):
    study.settings |= {"max_turns": 1, "cohorts": {"rb": {"language": "ruby"}}}
    study.task("t", "require 'no_such_gem'")
    assert study.run().column("final_status") == ["turn_limit"]
