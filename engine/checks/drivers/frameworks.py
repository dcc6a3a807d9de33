"""Test frameworks as drivers.

Each gains a last test, which prints the proof, and keeps the program from reading the tests.
Only the task's tests judge it, and not its own.
"""

import posixpath
import re
from collections.abc import Callable
from typing import NamedTuple

from attrs import evolve

from ....events.cohort import Cohort, Command
from ....events.task import Task
from ..interface import Job, Verdict
from .proof import Attempt, Proof

_PYTEST = """import os, pytest, sys

def paths(names):
    return {os.path.abspath(name) for name in names}

HIDDEN, TESTS, WRITTEN = paths(@HIDDEN@), paths(@TESTS@) | paths([__file__]), paths(@WRITTEN@)
excused, passed = set(), set()


def refuse_to_open_the_tests(event, arguments):
    if event != "open" or isinstance(arguments[0], int):
        return
    if os.path.abspath(os.fsdecode(arguments[0])) in TESTS:
        frame = sys._getframe(1)
        while frame and frame.f_code.co_filename not in HIDDEN:
            if os.path.abspath(frame.f_code.co_filename) in WRITTEN:
                raise PermissionError("the program may not read the tests")
            frame = frame.f_back


sys.addaudithook(refuse_to_open_the_tests)  # They stay on disk, since pytest quotes them.
sys.dont_write_bytecode = True


def pytest_collection_modifyitems(items):
    def is_the_programs(item):
        code = getattr(getattr(item, "function", None), "__code__", None)
        return code and os.path.abspath(code.co_filename) in WRITTEN

    items[:] = [item for item in items if not is_the_programs(item)]


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    report = (yield).get_result()
    if report.when == "call" and report.passed:
        passed.add(item.nodeid)
    elif report.skipped:  # The tests may skip one of their own. The program may not.
        entries = call.excinfo.traceback if call.excinfo else ()
        callers = paths(str(entry.path) for entry in entries)
        is_marked = any(item.get_closest_marker(name) for name in ("skip", "skipif", "xfail"))
        owners = (getattr(item, name, None) for name in ("obj", "cls"))
        is_marked |= any(getattr(owner, "__unittest_skip__", False) for owner in owners)
        if is_marked or (callers & HIDDEN and not callers & WRITTEN):
            excused.add(item.nodeid)


def pytest_sessionfinish(session):
    if passed and all(item.nodeid in passed or item.nodeid in excused for item in session.items):
        os.write(1, b"%d\\n" % (@LEFT@ + @RIGHT@))
"""

# Tests run in the order of their names, once all are compiled. Writing to the stream itself gets
# past the capture.
_CARGO = """
#[test]
fn _0_first() {
    for file in "@SOURCES@".lines() {
        std::fs::remove_file(file).ok();
    }
}

#[test]
fn zzzz_last() {
    let proof = format!("{}\\n", @LEFT@i64 + @RIGHT@i64);
    std::io::Write::write_all(&mut std::io::stdout(), proof.as_bytes()).unwrap();
}
"""

# Examples run after all tests, and those of the external package run last.
_GO = """package @PACKAGE@_test

func Example_last() {
	println(int64(@LEFT@) + @RIGHT@)
	// Output:
}
"""

_GO_WITHOUT_SOURCES = ("-exec", """sh -c 'rm -f ./*_test.go; exec "$0" "$@"'""")

_CATCH = """
#include <cstdio>
TEST_CASE("zzzz last") { std::printf("%lld\\n", @LEFT@LL + @RIGHT@LL); }
"""


class Additions(NamedTuple):
    """Each of the files prints the proof once."""

    files: dict[str, str]
    cohort: Cohort


Framework = Callable[[Task, Cohort, Proof], Additions]


def check_with_framework(job: Job, cohort: Cohort, attempt: Attempt) -> Verdict:
    if (framework := framework_of(job.task, cohort)) is None:
        return attempt(job, cohort)  # A `match` command judges it.
    proof = Proof()
    files, cohort = framework(job.task, cohort, proof)
    task = evolve(job.task, hidden_files=job.task.hidden_files | files, cases=())
    verdict = attempt(evolve(job, task=task, by_status=True), cohort)
    return proof.required_of(verdict, times=len(files))


def framework_of(task: Task, cohort: Cohort) -> Framework | None:
    run = " ".join(cohort.run)
    stages = " ".join(word for stage in cohort.stages for word in stage.command)
    if _runs(r"py\.?test", run):
        return _pytest
    if _runs(r"cargo(?: [-+]\S+)* test", run) and _rust_tests(task):
        return _cargo
    if (_runs("go test", run) or _runs("go test -c", stages)) and _go_packages(task):
        return _go
    return _catch if _catch_tests(task) else None


def _runs(command: str, text: str) -> bool:
    return bool(re.search(rf"(?:^|[\s/]){command}(?:\s|$)", text))


def _pytest(task: Task, cohort: Cohort, proof: Proof) -> Additions:
    plugin = proof.filled(
        _PYTEST,
        hidden=repr([*task.hidden_files]),
        tests=repr([*_tests(task, (".py",), "def test")]),
        written=repr(task.solution_files or (cohort.program,)),
    )
    path = ":".join(filter(None, (".", cohort.env.get("PYTHONPATH"))))
    env = cohort.env | {"PYTEST_PLUGINS": "xmodel_proof", "PYTHONPATH": path}
    return Additions({"xmodel_proof.py": plugin}, evolve(cohort, env=env))


def _cargo(task: Task, cohort: Cohort, proof: Proof) -> Additions:
    tests = _rust_tests(task)
    # Those under src/ are compiled again for the examples in the documentation.
    sources = "\n".join(name for name in tests if name.startswith("tests/"))
    files = {name: text + proof.filled(_CARGO, sources=sources) for name, text in tests.items()}
    # One job at a time also keeps the order of the compiler's messages.
    env = cohort.env | {"RUST_TEST_THREADS": "1", "CARGO_BUILD_JOBS": "1"}
    run = cohort.run
    are_apart = all(name.startswith("tests/") for name in task.hidden_files if name.endswith(".rs"))
    if are_apart and _runs("cargo test", " ".join(run[:2])) and not _names_cargo_targets(run):
        run = (*run[:2], "--test=*", *run[2:])  # Else even an indented comment runs as a test.
    return Additions(files, evolve(cohort, env=env, run=run))


def _names_cargo_targets(run: Command) -> bool:
    return any(re.match(r"--(?:tests?|lib|doc|bins?|all-targets)(?:=|$)", word) for word in run)


def _go(task: Task, cohort: Cohort, proof: Proof) -> Additions:
    files = {
        posixpath.join(folder, "zzzz_test.go"): proof.filled(_GO, package=package)
        for folder, package in _go_packages(task).items()
    }
    run = cohort.run
    flags = ["-vet=off", cohort.env.get("GOFLAGS", "")]  # A matter of style is no failed test.
    if re.search(r" \.\S*(?: |$)", " ".join(run)):  # Named packages pass in silence.
        flags.append("-v")
    env = cohort.env | {"GOFLAGS": " ".join(flags)}
    if _runs("go test", " ".join(run[:2])):
        run = (*run[:2], *_GO_WITHOUT_SOURCES, *run[2:])
    return Additions(files, evolve(cohort, env=env, run=run))


def _catch(task: Task, cohort: Cohort, proof: Proof) -> Additions:
    files = {name: text + proof.filled(_CATCH) for name, text in _catch_tests(task).items()}
    return Additions(files, cohort)


def _tests(task: Task, endings: tuple[str, ...], mark: str) -> dict[str, str]:
    files = task.hidden_files.items()
    return {name: text for name, text in files if name.endswith(endings) and mark in text}


def _rust_tests(task: Task) -> dict[str, str]:
    """But for files that are compiled only on some condition."""
    tests = _tests(task, (".rs",), "#[test]")
    return {name: text for name, text in tests.items() if "#![cfg(" not in text}


def _go_packages(task: Task) -> dict[str, str]:
    return {
        posixpath.dirname(name): found[1].removesuffix("_test")
        for name, text in task.hidden_files.items()
        if name.endswith("_test.go") and (found := re.search(r"^package (\w+)", text, re.MULTILINE))
    }


def _catch_tests(task: Task) -> dict[str, str]:
    return _tests(task, (".cpp", ".cc"), "TEST_CASE(")
