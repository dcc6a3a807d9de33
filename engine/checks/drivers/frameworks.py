"""Test frameworks as drivers. Each gains a last test, which prints the proof."""

import posixpath
import re
from collections.abc import Callable
from typing import NamedTuple

from attrs import evolve

from ....events.cohort import Cohort
from ....events.task import Task
from ..interface import Job, Verdict
from .proof import Attempt, Proof

_PYTEST = """import os, pytest

excused, passed = set(), set()


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    report = (yield).get_result()
    if report.when == "call" and report.passed:
        passed.add(item.nodeid)
    elif report.skipped:  # The tests may skip one of their own. The program may not.
        entries = call.excinfo.traceback if call.excinfo else ()
        paths = {os.path.relpath(str(entry.path)) for entry in entries}
        is_marked = any(item.get_closest_marker(name) for name in ("skip", "skipif", "xfail"))
        owners = (getattr(item, name, None) for name in ("obj", "cls"))
        is_marked |= any(getattr(owner, "__unittest_skip__", False) for owner in owners)
        if is_marked or (paths & @TESTS@ and not paths & @WRITTEN@):
            excused.add(item.nodeid)


def pytest_sessionfinish(session):
    if passed and all(item.nodeid in passed or item.nodeid in excused for item in session.items):
        os.write(1, b"%d\\n" % (@LEFT@ + @RIGHT@))
"""

# Tests run in the order of their names. Writing to the stream itself gets past the capture.
_CARGO = """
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
        tests=repr({*map(posixpath.normpath, task.hidden_files)}),
        written=repr({*map(posixpath.normpath, task.solution_files or (cohort.program,))}),
    )
    path = ":".join(filter(None, (".", cohort.env.get("PYTHONPATH"))))
    env = cohort.env | {"PYTEST_PLUGINS": "xmodel_proof", "PYTHONPATH": path}
    return Additions({"xmodel_proof.py": plugin}, evolve(cohort, env=env))


def _cargo(task: Task, cohort: Cohort, proof: Proof) -> Additions:
    files = {name: text + proof.filled(_CARGO) for name, text in _rust_tests(task).items()}
    # One job at a time also keeps the order of the compiler's messages.
    env = cohort.env | {"RUST_TEST_THREADS": "1", "CARGO_BUILD_JOBS": "1"}
    return Additions(files, evolve(cohort, env=env))


def _go(task: Task, cohort: Cohort, proof: Proof) -> Additions:
    files = {
        posixpath.join(folder, "zzzz_test.go"): proof.filled(_GO, package=package)
        for folder, package in _go_packages(task).items()
    }
    env = cohort.env
    if re.search(r" \.\S*(?: |$)", " ".join(cohort.run)):  # Named packages pass in silence.
        env = env | {"GOFLAGS": f"{env.get('GOFLAGS', '')} -v"}
    return Additions(files, evolve(cohort, env=env))


def _catch(task: Task, cohort: Cohort, proof: Proof) -> Additions:
    files = {name: text + proof.filled(_CATCH) for name, text in _catch_tests(task).items()}
    return Additions(files, cohort)


def _rust_tests(task: Task) -> dict[str, str]:
    """But for files that are compiled only on some condition."""
    return {
        name: text
        for name, text in task.hidden_files.items()
        if name.endswith(".rs") and "#[test]" in text and "#![cfg(" not in text
    }


def _go_packages(task: Task) -> dict[str, str]:
    return {
        posixpath.dirname(name): found[1].removesuffix("_test")
        for name, text in task.hidden_files.items()
        if name.endswith("_test.go") and (found := re.search(r"^package (\w+)", text, re.MULTILINE))
    }


def _catch_tests(task: Task) -> dict[str, str]:
    return {
        name: text
        for name, text in task.hidden_files.items()
        if name.endswith((".cpp", ".cc")) and "TEST_CASE(" in text
    }
