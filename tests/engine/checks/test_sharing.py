from concurrent.futures import Future

import pytest
from attrs import evolve
from xmodel_harness.engine.checks.interface import CheckFault, Job, Verdict
from xmodel_harness.engine.checks.sharing import SharedChecks
from xmodel_harness.events.cohort import Cohort
from xmodel_harness.events.plan import Plan, Settings
from xmodel_harness.events.task import Task
from xmodel_harness.events.types import Step

COHORT = Cohort("A spec.", "x", ("x",))
COHORTS = {
    "a": COHORT,
    "other-spec": evolve(COHORT, spec="Another.", feedback="stripped"),
    "other-tool": evolve(COHORT, run=("y",)),
    "other-match": evolve(COHORT, match="trim"),
}
WRONG = Verdict((Step("run", case=0, failed=True),), "output")


class Checks:
    def __init__(self):
        self.begun = []
        self._shared = SharedChecks(self._begin, Plan(Settings(), {}, COHORTS, {}))

    def submit(self, program="p", cohort="a", task="t"):
        return self._shared.submit(Job(cohort, Task(task, "", ""), program))

    def _begin(self, _job):
        self.begun.append(Future())
        return self.begun[-1]


def test_the_same_program_shares_a_check_that_is_under_way_or_over():
    checks = Checks()
    results = [checks.submit(), checks.submit(), checks.submit(cohort="other-spec")]
    checks.begun[0].set_result(WRONG)
    results.append(checks.submit())
    assert [result.result(0) for result in results] == [WRONG] * 4
    assert len(checks.begun) == 1


@pytest.mark.parametrize(
    "other",
    [
        {"program": "p "},
        {"program": {"prog.x": "p"}},
        {"task": "u"},
        {"cohort": "other-tool"},
        {"cohort": "other-match"},
    ],
)
def test_anything_that_could_sway_the_verdict_gets_its_own_check(other):
    checks = Checks()
    checks.submit()
    checks.submit(**other)
    assert len(checks.begun) == 2


@pytest.mark.parametrize(
    "accident",
    [
        CheckFault("checker_fault", "", general=False),
        Verdict((Step("run", -9, 0, limit="timeout after 5s", failed=True),), "runtime"),
    ],
)
def test_a_fault_or_a_broken_limit_is_never_shared(accident):
    checks = Checks()
    first, second = checks.submit(), checks.submit()
    checks.begun[0].set_result(accident)
    checks.begun[1].set_result(WRONG)
    assert (first.result(0), second.result(0)) == (accident, WRONG)
    assert not checks.submit().done()


def test_the_least_recently_used_verdicts_are_forgotten():
    checks = Checks()
    for number in range(100):
        checks.submit(str(number))
        checks.begun[-1].set_result(Verdict((Step("run", case=0, stdout="x" * 60_000),)))
        assert checks.submit("0").done()
    assert checks.submit("99").done() and not checks.submit("1").done()
