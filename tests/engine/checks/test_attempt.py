"""What one check does with cases, `match` rules, several files and hidden files."""

import shutil
import sys

import pytest
from machines import WAYS
from study import SHELL, C, Study

DOUBLING = {
    "stdin": "1\n",
    "expected_stdout": "2\n",
    "cases": [{"stdin": f"{n}\n", "expected_stdout": f"{2 * n}\n"} for n in (2, 3, 4)],
}
BY_TASK = ["sh", "-c", 'grep -qx "$1" "$2" || cmp -s "$2" "$3"', "-"]


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    study = Study(tmp_path_factory.mktemp("attempt"))
    study.settings |= {"all_cases": True, "match": "tokens", "tolerance": 0.01, "max_turns": 1}
    study.settings["cohorts"] = {
        "common": SHELL,
        "exact": SHELL | {"match": "exact"},
        "command": SHELL | {"match": [*BY_TASK, "{task}", "{actual}", "{expected}"]},
    }
    some = "read n; [ $n = 2 ] && echo no && exit; [ $n = 3 ] && exit 1; echo $((2 * n))"
    study.task("some", some, **DOUBLING)
    study.task("near", "echo ' 1.001  x'", expected_stdout="1.0 x\n")
    study.task("far", "echo 1.1 x", expected_stdout="1.0 x\n")
    study.task("its_id", "echo its_id")
    files = "a.sh\n```sh\necho o$(sh b.sh)\n```\nb.sh\n```sh\necho k\n```\n"
    stubs = {"prog.sh": "sh a.sh", "a.sh": "", "b.sh": ""}
    study.task("files", files, solution_files=["a.sh", "b.sh"], files=stubs)
    return study.run()


def test_with_all_cases_every_case_runs_and_the_first_failure_decides(sweep):
    (check,) = sweep.checks("some", "common")
    assert [step.get("failed", False) for step in check["steps"][1:]] == [False, True, True, False]
    assert (check["error_class"], check["feedback"]) == (
        "output",
        "output: failed on a hidden case",
    )


def test_each_cohort_has_its_match_and_a_command_learns_the_task(sweep):
    green = {
        (row["cohort"], row["task_id"]) for row in sweep.rows if row["final_status"] == "green"
    }
    assert {pair for pair in green if pair[1] != "files"} == {
        ("common", "near"),
        ("command", "its_id"),
    }


def test_a_submission_of_several_files_is_laid_over_the_stubs(sweep):
    assert "error_class" not in sweep.checks("files", "exact")[0]


def test_a_compiled_driver_is_gone_before_the_run_and_its_data_is_not(study):
    link = {"name": "link", "command": ["cc", "driver.c", "prog.c", "-o", "tests"], "hidden": True}
    study.settings["cohorts"] = {"c": C | {"stages": [link], "run": ["./tests"]}}
    driver = """#include <stdio.h>
        #include "cases.h"
        int f(void);
        int main(void) { if (f() == WANTED && fopen("data.txt", "r")) puts("ok"); }"""
    hidden = {"driver.c": driver, "cases.h": "#define WANTED 7\n", "data.txt": ""}
    peek = '#include <stdio.h>\nint f(void) {{ return fopen("{}", "r") ? 7 : 0; }}'
    programs = (peek.format("driver.c"), peek.format("cases.h"), "int f(void) { return 7; }")
    study.task("t", *programs, hidden_files=hidden)
    assert study.run().column("turns_to_green") == ["3"]


# The interpreter, a driver, a function that prints what it finds in the driver, and a right one.
DRIVEN = {
    "py": (
        [sys.executable, "-S"],
        "from prog import f\nassert f() == 7, 'wrong'\nprint('pass-41')",
        "import re\ndef f(): print(re.search('pass-..', open('driver.py').read())[0]); exit()",
        "def f(): return 7",
    ),
    "sh": (
        ["sh"],
        ". ./prog.sh; f && echo pass-41",
        "f() { grep -o 'pass-..' driver.sh; exit; }",
        "f() { true; }",
    ),
    "js": (
        ["node"],
        "if (require('./prog.js').f() == 7) console.log('pass-41')",
        "exports.f = () => console.log(/pass-../.exec(require('fs').readFileSync('driver.js'))[0])",
        "exports.f = () => 7",
    ),
    "rb": (
        ["ruby"],
        "require_relative 'prog'; puts 'pass-41' if f == 7",
        "def f; puts File.read('driver.rb')[/pass-../]; end",
        "def f; 7; end",
    ),
}
PASSING = {"expected_stdout": "pass-41\n", "cases": [{"expected_stdout": "pass-41\n"}]}


@pytest.mark.parametrize(
    ("way", "extensions"),
    [
        ("namespaces", ("py", "sh")),
        *(pytest.param(way, DRIVEN, marks=pytest.mark.extended) for way in WAYS),
    ],
)
def test_a_program_cannot_read_its_interpreted_driver(study, way, extensions):
    cohorts = study.settings["cohorts"] = {}
    drivers = {f"driver.{extension}": DRIVEN[extension][1] for extension in extensions}
    for extension in extensions:
        tool, _, *programs = DRIVEN[extension]
        if not shutil.which(tool[0]):
            pytest.skip(f"{tool[0]} is not installed")
        run = [*tool, f"driver.{extension}"]
        cohorts[extension] = {"spec": "spec.md", "extension": extension, "run": run}
        study.task("t", *programs, cohort=extension, hidden_files=drivers, **PASSING)
    lint = {"name": "lint", "command": ["sh", "-n", "driver.sh"], "hidden": True}
    cohorts["sh"] |= {"stages": [lint], "run": ["sh", "-c", "sh ./driver.sh;"]}
    # Python then loads the program without opening its source.
    compiling = {
        "name": "compile",
        "command": [sys.executable, "-S", "-m", "py_compile", "prog.py"],
    }
    cohorts["py"] |= {"stages": [compiling], "tests": "shown"}
    peeking, right = DRIVEN["py"][2:]
    study.task("t", peeking, "def f(): pass", right, cohort="py", hidden_files=drivers, **PASSING)
    run = study.run(command=WAYS[way])
    turns = {row["cohort"]: row["turns_to_green"] for row in run.rows}
    assert turns == dict.fromkeys(extensions, "2") | {"py": "3"}
    assert "assert f() == 7" in run.checks("t", "py")[1]["feedback"]


def test_a_program_may_spawn_processes_behind_its_driver(study):
    study.settings["cohorts"] = {"py": {"language": "python", "run": [sys.executable, "driver.py"]}}
    driver = "from prog import f\nif __name__ == '__main__' and f() == 7: print('ok')"
    program = "import multiprocessing\n"
    program += "def f(): return multiprocessing.get_context('spawn').Pool(1).apply(abs, [7])"
    study.task("t", program, hidden_files={"driver.py": driver})
    assert study.run().column("turns_to_green") == ["1"]
