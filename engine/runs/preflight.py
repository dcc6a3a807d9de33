"""Proving, before anything is spent, that toolchains work and that tasks can be won and lost."""

import math
import re
from collections.abc import Iterator
from queue import SimpleQueue
from typing import Literal

from attrs import Factory, define, evolve

from ...events.errors import InputError
from ...events.plan import Plan
from ...events.task import Submission
from ...events.types import Baseline, RunStarted
from ..checks.batch import check_all
from ..checks.health import NOT_EXECUTABLE, HealthCheck, ending, last_words, looks_environmental
from ..checks.interface import Checker, CheckFault, Job, Outcome, Verdict
from ..conversation.feedback import feedback
from ..toolchains.fingerprint import differences

References = dict[tuple[str, str], Submission]
"""Reference solutions by cohort and task."""

_Kind = Literal["reference", "empty program", "first_attempt"]
_PROBLEMS_SHOWN = 5
_NO_SUCH_FILE = re.compile(r"No such file|Cannot find module|[Cc]an(no|')t open")
_NUMBERS = re.compile(r"\d+")
_CONFINEMENT_HINT = (
    "It does so only under confinement. Name the folders that the toolchain reads in the "
    "cohort's `uses`, and its caches in `writable`."
)


@define
class Findings:
    """`passed` counts the references that were green."""

    baselines: dict[str, Baseline] = Factory(dict[str, Baseline])
    problems: list[str] = Factory(list[str])
    passed: int = 0


def preflight(
    plan: Plan, references: References | None, checker: Checker, *, thorough: bool = False
) -> Findings:
    """`thorough` adds, for every task, that an empty program fails. None leaves tasks untried."""
    checker.protections()
    findings = Findings()
    diagnosed: set[str] = set()
    quickest: dict[str, int] = {}
    jobs = () if references is None else _jobs(plan, references, thorough=thorough)
    for kind, job, outcome in check_all(checker.submit, checker.slots, jobs):
        subject = f"{job.cohort}/{job.task.id}: the {kind}"
        if isinstance(outcome, CheckFault) or outcome.error_class:
            if kind == "reference":
                problem = f"{subject} fails. {_in_full(plan, job, outcome)}"
                if job.cohort not in diagnosed and _confinement_matters(checker, job, outcome):
                    problem += f"\n{_CONFINEMENT_HINT}"
                diagnosed.add(job.cohort)
                findings.problems.append(problem)
        elif kind == "reference":
            findings.passed += 1
            ms = sum(step.ms for step in outcome.steps)
            if ms < quickest.get(job.cohort, math.inf):
                quickest[job.cohort] = ms
                findings.baselines[job.cohort] = Baseline(job.task.id, job.program, "green")
        else:
            findings.problems.append(f"{subject} passes, but it must fail.")
    first_tasks = dict(reversed(list(plan.pairs())))
    for name in (name for name in plan.cohorts if name not in {*quickest, *diagnosed}):
        job = Job(name, plan.task_for(name, first_tasks[name]), "")
        outcome = checker.submit(job).result()
        findings.baselines[name] = Baseline(job.task.id, "", ending(outcome))
        if problem := _doubt(checker, job, outcome):
            findings.problems.append(f"{name}: the toolchain does not work. {problem}")
    return findings


def require_health(plan: Plan, references: References | None, checker: Checker) -> Findings:
    findings = preflight(plan, references, checker)
    if problems := findings.problems:
        more = len(problems) - _PROBLEMS_SHOWN
        rest = [f"... and {more} more, which `verify` lists."] if more > 0 else []
        lines = (
            "the experiment does not verify, so nothing was spent.",
            *problems[:_PROBLEMS_SHOWN],
        )
        raise InputError("\n".join((*lines, *rest)))
    return findings


def require_sameness(start: RunStarted, baselines: dict[str, Baseline], checker: Checker) -> None:
    """A resume must check programs just as the run did so far."""
    mend = "Put it back, or start a new run with --reuse, which buys no reply twice."
    if changed := differences(start.toolchains, checker.toolchains):
        raise InputError(f"the toolchain has changed since this run began: {changed}. {mend}")
    checker.protections()
    health = HealthCheck(checker, start.plan, baselines)
    faults: SimpleQueue[CheckFault | None] = SimpleQueue()
    for cohort in baselines:
        health.probe(cohort, faults.put)
    for _ in baselines:
        if fault := faults.get():
            raise InputError(f"{fault.detail}\n{mend}")


def _jobs(plan: Plan, references: References, *, thorough: bool) -> Iterator[tuple[_Kind, Job]]:
    for cohort, task_id in plan.pairs():
        task = plan.task_for(cohort, task_id)
        if (reference := references.get((cohort, task_id))) is not None:
            yield "reference", Job(cohort, task, reference)
        if thorough or task.hidden_files:
            yield "empty program", Job(cohort, task, "")
        if task.first_attempt is not None:
            yield "first_attempt", Job(cohort, task, task.first_attempt)


def _in_full(plan: Plan, job: Job, outcome: Outcome) -> str:
    """The feedback, with nothing hidden, since this is for the task's author."""
    if isinstance(outcome, CheckFault):
        return outcome.detail
    step, task = outcome.steps[-1], job.task
    if step.case:
        task = evolve(task, expected_stdout=task.cases[step.case - 1].expected_stdout)
    text = feedback(
        Verdict((evolve(step, hidden=False),), outcome.error_class),
        evolve(plan.cohorts[job.cohort], feedback="full"),
        task,
        evolve(plan.settings, show_expected=True),
    )
    return f"Hidden case {step.case}, {text}" if step.case else text


def _doubt(checker: Checker, job: Job, outcome: Outcome) -> str | None:
    """With no reference to prove a toolchain, all we have is how it meets an empty program."""
    if _confinement_matters(checker, job, outcome):
        return f"{last_words(outcome)}\n{_CONFINEMENT_HINT}"
    if isinstance(outcome, CheckFault):
        # A checker need not cope with no output at all.
        return None if outcome.cause == "checker_fault" else outcome.detail
    step = outcome.steps[-1]
    is_missing_a_tool = step.status in NOT_EXECUTABLE and step.case is None
    # The first command cannot be missing a file for want of an earlier one's output.
    is_first = len(outcome.steps) == 1 and step.status not in NOT_EXECUTABLE
    is_missing_a_file = is_first and _NO_SUCH_FILE.search(step.diagnostic)
    if step.status and not step.hidden and (is_missing_a_tool or is_missing_a_file):
        mend = "Correct the command or, if it is right, prove that with a reference."
        return f"On an empty program it says: {last_words(outcome)}\n{mend}"
    return None


def _confinement_matters(checker: Checker, job: Job, confined: Outcome) -> bool:
    if isinstance(confined, Verdict):
        ran_quietly = confined.error_class == "output" and not confined.steps[-1].stderr
        if ran_quietly or confined.error_class is None:
            return False
    free = checker.submit(evolve(job, trusted=True)).result()
    if ending(free) != ending(confined):
        return True
    if _gist(free) == _gist(confined) or looks_environmental(free):
        return False
    # The words differ, which means something only if they are the same from one time to the next.
    return _gist(checker.submit(evolve(job, trusted=True)).result()) == _gist(free)


def _gist(outcome: Outcome) -> str:
    return _NUMBERS.sub("", last_words(outcome))
