import os
import shutil
import subprocess
from concurrent.futures import Future
from functools import partial

import pytest
from attrs import evolve
from fake_provider import FakeProvider, completion
from machines import without_namespaces
from study import Run, harness, wait_for
from xmodel_harness.engine.checks.blame import ending
from xmodel_harness.engine.checks.health import HealthCheck
from xmodel_harness.engine.checks.interface import CheckFault, Job, Verdict
from xmodel_harness.engine.sandbox.interface import Denial
from xmodel_harness.events.cohort import Cohort
from xmodel_harness.events.plan import Plan, Settings
from xmodel_harness.events.task import Case, Task
from xmodel_harness.events.types import Baseline, Step

RIGHT, WRONG = completion("echo ok"), completion("echo no")
extended = partial(pytest.param, marks=pytest.mark.extended)


@pytest.mark.parametrize("how", ["its helper removed", extended("edited"), extended("removed")])
def test_a_compiler_that_breaks_in_the_middle_stops_the_sweep(study, how):
    helper = study.write("bin/helper", '#!/bin/sh\nsh -n "$1"\n', executable=True)
    compiler = study.write("bin/compiler", '#!/bin/sh\nexec helper "$1"\n', executable=True)
    victim = helper if how == "its helper removed" else compiler
    aside = victim.with_name("aside")
    env = {"PATH": f"{compiler.parent}:{os.environ['PATH']}"}
    study.settings["cohorts"]["sh"]["stages"] = [
        {"name": "build", "command": ["compiler", "prog.sh"]}
    ]
    study.write("pyvenv.cfg", "")  # Makes bin/ an installation, so the helper needs no `uses`.
    study.task("t")

    def sabotage(handler):
        shutil.copy2(victim, aside)
        victim.write_text("#!/bin/sh\nexit 1\n") if how == "edited" else victim.unlink()
        RIGHT(handler)

    with FakeProvider(sabotage) as server:
        study.serve(server.url)
        run = study.run(env=env, expect=1)
        assert (run.column("final_status"), run.checks()) == (["unfinished"], [])
        before = run.log.read_bytes()
        harness("resume", run, env=env, expect=2)
        assert run.log.read_bytes() == before
        aside.replace(victim)
        harness("resume", run, env=env)
    assert (run.column("turns_to_green"), len(server.requests)) == (["1"], 1)


@pytest.mark.parametrize(
    ("symptom", "has_reference"),
    [
        ("echo licence expired; exit 1", True),
        extended("echo licence expired; exit 1", False),
        extended("sleep 9", True),
        extended(": > prog.sh", True),
    ],
)
def test_a_toolchain_that_fails_with_no_file_changed_is_not_the_models_fault(
    study, tmp_path, symptom, has_reference
):
    broken = tmp_path / "broken"
    build = f"[ ! -e {broken} ] || {{ {symptom}; }}; [ -s prog.sh ] || [ -e {broken} ]"
    stage = {"name": "build", "command": ["sh", "-c", build], "timeout": 0.3}
    study.settings["cohorts"]["sh"]["stages"] = [stage]
    study.task("t")
    if has_reference:
        study.write("tasks/t.reference.sh", "echo ok")

    def sabotage(handler):
        wait_for(Run(next(study.out.iterdir())).checks)
        broken.touch()
        completion("echo ok # again")(handler)

    free = "--no-confinement"  # So that the stage sees the file.
    with FakeProvider(RIGHT, sabotage) as server:
        study.serve(server.url)
        run = study.run("--samples", 2, "--concurrency", 1, free, expect=1)
        assert run.column("final_status") == ["green", "unfinished"]
        assert "no longer works" in harness("resume", run, free, expect=2).stderr
        broken.unlink()
        harness("resume", run, free)
    assert run.column("turns_to_green") == ["1", "1"]


def test_a_flaky_first_green_proves_nothing_against_the_toolchain(study, tmp_path):
    once = f"[ -e {tmp_path}/seen ] || echo ok; : > {tmp_path}/seen"
    study.task("t")
    with FakeProvider(completion(once), WRONG, WRONG) as server:
        study.serve(server.url)
        run = study.run("--samples", 3, "--concurrency", 1, "--max-turns", 1, "--no-confinement")
    assert run.column("final_status") == ["green", "turn_limit", "turn_limit"]


@pytest.mark.extended
def test_a_scratch_disk_that_another_has_filled_is_not_the_models_fault(study, tmp_path):
    (small := tmp_path / "small").mkdir()
    mount = f"mount -t tmpfs -o size=12m none {small} && head -c 12000000 /dev/zero > {small}/other"
    on_it = ("unshare", "-Urm", "sh", "-c", f'{mount} && TMPDIR={small} exec "$@"', "-")
    if subprocess.run([*on_it, "true"]).returncode:
        pytest.skip("cannot mount a small disk here")
    study.task("t", "echo ok")
    assert "is full" in study.refusal(command=(*on_it, *without_namespaces()))


GREEN = Verdict((Step("build"), Step("run", case=0)))
REJECTED = Verdict((Step("build", 1, stderr="no main", failed=True),), "build")
MISPRINTED = Verdict((Step("build"), Step("run", case=0, failed=True)), "output")
TASK = Task("t", "", "ok\n", cases=(Case("ok\n"),))
PROVEN = Baseline("t", "reference", "green")


class Bench:
    """A health check over a checker of one slot, whose checks end when the test says so."""

    slots = 1

    def __init__(self, baseline=PROVEN):
        self.pending = {}
        plan = Plan(Settings(), {}, {"c": Cohort("", "x", ("x",))}, {"t": TASK})
        self._health = HealthCheck(self, plan, {"c": baseline})

    def submit(self, job):
        self.pending[job.program] = job, Future()
        return self.pending[job.program][1]

    def check(self, program):
        return self._health.submit(Job("c", TASK, program))

    def end(self, program, outcome):
        job, future = self.pending.pop(program)
        future.set_result(outcome)
        return job


def test_on_a_busy_machine_a_later_green_vouches_and_an_earlier_one_does_not():
    bench = Bench()
    failure, *_ = map(bench.check, ("wrong", "earlier", "slow", "slower"))
    bench.end("wrong", REJECTED)
    bench.check("later")
    bench.end("earlier", GREEN)
    assert not failure.done()
    bench.end("later", GREEN)
    assert failure.result(0) == REJECTED and "reference" not in bench.pending


def test_one_baseline_serves_all_that_failed_before_it_and_none_that_failed_after():
    bench = Bench()
    results = [bench.check(program) for program in "abc"]
    for program in "abc":
        bench.end(program, REJECTED)
    bench.end("reference", GREEN)
    assert [result.done() for result in results] == [True, True, False]
    bench.end("reference", GREEN)
    assert results[2].result(0) == REJECTED and not bench.pending


def test_a_failure_does_not_wait_for_ever_behind_other_work():
    bench = Bench()
    for number in range(3):
        bench.check(str(number))
    for number in range(3, 30):
        bench.check(str(number))
        bench.end(str(number), REJECTED)
    assert "reference" in bench.pending


@pytest.mark.parametrize(("failure", "stages", "cases"), [(REJECTED, 1, 1), (MISPRINTED, None, 0)])
def test_the_baseline_goes_only_as_far_as_the_failure(failure, stages, cases):
    bench = Bench()
    bench.check("wrong")
    bench.end("wrong", failure)
    job = bench.end("reference", GREEN)
    assert (job.stages, len(job.task.cases)) == (stages, cases)


def saying(words):
    return Verdict((Step("build", 1, stderr=words, failed=True),), "build")


@pytest.mark.parametrize(
    ("before", "now", "is_broken"),
    [
        ("green", [REJECTED, GREEN], False),
        ("green", [REJECTED, MISPRINTED], True),
        (ending(REJECTED), [saying("/tmp/ccAbc.o no main 12")], False),
        (ending(REJECTED), [saying("no luck"), saying("no joy")], False),
        (ending(REJECTED), [saying("licence expired")] * 2, True),
        # As release 0.1.0 wrote them.
        ("build, status 1", [REJECTED], False),
        ("build, status 1, something missing", [saying("No such file")], False),
        ("build, status 1", [evolve(REJECTED, error_class="compiler_crash")], False),
        ("output, status 0", [CheckFault("checker_fault", "", general=False)], False),
        ("build, status 2", [REJECTED] * 2, True),
    ],
)
def test_a_baseline_must_end_otherwise_twice_to_show_a_broken_toolchain(before, now, is_broken):
    bench = Bench(Baseline("t", "baseline", before))
    result = bench.check("wrong")
    bench.end("wrong", MISPRINTED)
    for outcome in now:
        bench.end("baseline", outcome)
    assert isinstance(result.result(0), CheckFault) == is_broken


@pytest.mark.parametrize("is_harmless", [True, False])
def test_a_denial_leaves_a_failure_unmeasured_unless_the_baseline_meets_it_too(is_harmless):
    denied = (Denial("write /tmp/x", "Allow user namespaces.", ordinary=True),)
    bench = Bench()
    result = bench.check("wrong")
    bench.end("wrong", evolve(MISPRINTED, denied=denied))
    bench.end("reference", evolve(GREEN, denied=denied if is_harmless else ()))
    assert isinstance(result.result(0), Verdict) == is_harmless
