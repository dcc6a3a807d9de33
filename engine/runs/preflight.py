"""Proving, before anything is spent, that toolchains work and that tasks can be won and lost."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

from attrs import evolve

from ...events.cohort import Cohort
from ...events.errors import InputError
from ...events.patterns import regex
from ...events.plan import Plan
from ...events.types import Baseline, first_failure
from ..checks.batch import check_all
from ..checks.blame import COMPILER_CRASH, GREEN, ending, last_words
from ..checks.health import NO_TASK, baseline_job
from ..checks.interface import Checker, CheckFault, Job, Outcome
from ..checks.warming import empty_program
from ..conversation.feedback import feedback
from ..inputs.experiment import References
from ..toolchains.presets import load_preset
from .confinement_trouble import confinement_trouble

_Kind = Literal["reference", "empty program", "first_attempt"]
_PROBLEMS_SHOWN = 5
_TASKS_NAMED = 3
_NOT_EXECUTABLE = (126, 127)
_NO_SUCH_FILE = regex(r"No such file|Cannot find module|[Cc]an(no|')t open")
_NUMBERS = regex(r"\d+")
_MATCH_MEND = (
    "Mend the command or, if it is right, prove that with a reference. It can import the modules "
    "beside it if they lie in a folder of their own, below the experiment's."
)


class Findings(NamedTuple):
    """`passed` counts the references that were green."""

    baselines: dict[str, Baseline]
    problems: list[str]
    passed: int


def preflight(
    plan: Plan, references: References | None, checker: Checker, *, thorough: bool = False
) -> Findings:
    """`thorough` adds, for every task, that an empty program fails. None leaves tasks untried."""
    checker.protections()
    trial = _Trial(plan, checker)
    if references is not None:
        trial.try_programs(_programs(plan, references, thorough=thorough))
        trial.try_match_commands(references)
    first_tasks = dict(reversed(list(plan.pairs())))
    for name in plan.cohorts:
        trial.settle_baseline(name, first_tasks[name])
    return Findings(trial.baselines, list(trial.problems()), trial.passed)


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


class _Trial:
    """Takes the user's own programs through the checker, and notes each problem once."""

    def __init__(self, plan: Plan, checker: Checker) -> None:
        self._plan, self._checker = plan, checker
        self.baselines: dict[str, Baseline] = {}
        self.passed = 0
        self._quickest: dict[str, int] = {}
        self._diagnosed: set[str] = set()
        # By cohort and the gist of the problem: its first wording, and the tasks that have it.
        self._wording: dict[tuple[str, str], str] = {}
        self._tasks: defaultdict[tuple[str, str], list[str]] = defaultdict(list)

    def try_programs(self, jobs: Iterator[tuple[_Kind, Job]]) -> None:
        for kind, job, outcome in check_all(self._checker.submit, self._checker.slots, jobs):
            if isinstance(outcome, CheckFault) or outcome.error_class:
                if kind == "reference":
                    problem = f"the reference fails. {_in_full(self._plan, job, outcome)}"
                    self._note(job, problem + self._diagnosis(job, outcome), _gist(outcome))
            elif kind == "reference":
                self.passed += 1
                ms = sum(step.ms for step in outcome.steps)
                if ms < self._quickest.get(job.cohort, math.inf):
                    self._quickest[job.cohort] = ms
                    self.baselines[job.cohort] = Baseline(job.task.id, job.program, GREEN)
            else:
                self._note(job, f"the {kind} passes, but it must fail.", kind)

    def try_match_commands(self, references: References) -> None:
        """A reference has tried the command on its task already."""
        plan, checker = self._plan, self._checker
        matches = {name: c.match or plan.settings.match for name, c in plan.cohorts.items()}
        judged = {name for name, match in matches.items() if not isinstance(match, str)}
        judged = set(filter(self._expects_outputs, judged))
        jobs: dict[object, tuple[None, Job]] = {}
        for name, task_id in plan.pairs():
            if name in judged and (name, task_id) not in references:
                task = plan.task_for(name, task_id)
                key = (matches[name], task_id, task.stdin, task.expected_stdout, task.cases)
                if not task.test:
                    jobs.setdefault(key, (None, Job(name, task, "", tries_match=True)))
        for _, job, outcome in check_all(checker.submit, checker.slots, jobs.values()):
            if isinstance(outcome, CheckFault):
                problem = f"on the expected output, {outcome.detail}"
            elif outcome.error_class and job.task.expected_stdout.strip():
                said = first_failure(outcome.steps).stderr[-1000:]
                problem = f"the match command rejects the expected output.\n{said}".strip()
            else:
                continue
            problem += f"\n{_MATCH_MEND}{self._diagnosis(job, outcome)}"
            self._note(job, problem, _gist(outcome))

    def _expects_outputs(self, name: str) -> bool:
        """Not if a green reference shows the expected text to be a pattern or a hint."""
        if name not in self.baselines:
            return True
        job = evolve(baseline_job(self._plan, name, self.baselines[name]), tries_match=True)
        return ending(self._checker.submit(job).result()) == GREEN

    def settle_baseline(self, name: str, first_task: str) -> None:
        """For a cohort that has no reference: its preset's program, or else an empty one."""
        if name in self.baselines or name in self._diagnosed:
            return
        cohort = self._plan.cohorts[name]
        if cohort.language:
            baseline = Baseline(NO_TASK, load_preset(cohort.language).known_good, GREEN)
            job = baseline_job(self._plan, name, baseline)
            outcome = self._checker.submit(job).result()
            if ending(outcome) == GREEN:
                self.baselines[name] = baseline
                return
            if _keeps_its_preset(cohort):
                said = f"On a program known to be green it says: {last_words(outcome)}"
                self._note_broken(name, said + self._diagnosis(job, outcome))
                return
        baseline = Baseline(first_task, empty_program(self._plan.task_for(name, first_task)), "")
        job = baseline_job(self._plan, name, baseline)
        outcome = self._checker.submit(job).result()
        self.baselines[name] = evolve(baseline, ending=ending(outcome))
        if isinstance(outcome, CheckFault) and outcome.cause == "checker_fault":
            return  # A `match` command need not cope with no output at all.
        if trouble := self._diagnosis(job, outcome):
            self._note_broken(name, last_words(outcome) + trouble)
        elif doubt := _doubt(outcome, job.task.is_driven):
            self._note_broken(name, doubt)

    def problems(self) -> Iterator[str]:
        for key, wording in self._wording.items():
            cohort, tasks = key[0], self._tasks[key]
            if len(tasks) <= 1:
                yield f"{'/'.join((cohort, *tasks))}: {wording}"
                continue
            # Where some references pass, the author needs to know just which tasks do not.
            is_listed = len(tasks) <= _TASKS_NAMED or cohort in self._quickest
            named = tasks if is_listed else [*tasks[:_TASKS_NAMED], "..."]
            yield f"{cohort}, {len(tasks)} tasks ({', '.join(named)}): {wording}"

    def _note(self, job: Job, problem: str, gist: str) -> None:
        self._wording.setdefault((job.cohort, gist), problem)
        self._tasks[job.cohort, gist].append(job.task.id)

    def _note_broken(self, cohort: str, problem: str) -> None:
        self._wording[cohort, problem] = f"the toolchain does not work. {problem}"

    def _diagnosis(self, job: Job, outcome: Outcome) -> str:
        """Once for each cohort, since it takes several more checks."""
        if job.cohort in self._diagnosed:
            return ""
        self._diagnosed.add(job.cohort)
        trouble = confinement_trouble(self._checker, job, outcome)
        return f"\n{trouble}" if trouble else ""


def _programs(plan: Plan, references: References, *, thorough: bool) -> Iterator[tuple[_Kind, Job]]:
    tried: set[str] = set()  # Cohorts whose function tests have met an empty program.
    for cohort, task_id in plan.pairs():
        task = plan.task_for(cohort, task_id)
        if (reference := references.get((cohort, task_id))) is not None:
            yield "reference", Job(cohort, task, reference, warms=True)
        if thorough or task.hidden_files or (task.test and cohort not in tried):
            yield "empty program", Job(cohort, task, empty_program(task), warms=True)
        if task.test:
            tried.add(cohort)
        if task.first_attempt is not None:
            yield "first_attempt", Job(cohort, task, task.first_attempt)


def _keeps_its_preset(cohort: Cohort) -> bool:
    keys = load_preset(cohort.language, cohort.program).keys
    given = [*(stage["command"] for stage in keys["stages"]), keys["run"]]
    return given == [*(list(stage.command) for stage in cohort.stages), list(cohort.run)]


def _in_full(plan: Plan, job: Job, outcome: Outcome) -> str:
    """The feedback, with nothing hidden, since this is for the task's author."""
    if isinstance(outcome, CheckFault):
        return outcome.detail
    if outcome.error_class == COMPILER_CRASH:
        return f"{COMPILER_CRASH}: {last_words(outcome)}"
    cohort = evolve(plan.cohorts[job.cohort], feedback="full", tests="shown")
    text = feedback(outcome, cohort, job.task, plan.settings)
    case = first_failure(outcome.steps).case
    return f"Hidden case {case}, {text}" if case else text


def _gist(outcome: Outcome) -> str:
    """The same for two failures that differ only in their task, and in numbers such as a PID."""
    if isinstance(outcome, CheckFault):
        return _NUMBERS.sub("", outcome.detail)
    step = first_failure(outcome.steps)
    printed = step.stdout if outcome.error_class == "output" else ""
    return f"{outcome.error_class} {step.status} {_NUMBERS.sub('', last_words(outcome))} {printed}"


def _doubt(outcome: Outcome, is_driven: bool) -> str | None:
    """With no program to prove a toolchain, all we have is how it meets an empty one."""
    if isinstance(outcome, CheckFault):
        return outcome.detail
    step = first_failure(outcome.steps)
    # The first command cannot be missing anything for want of an earlier one's output.
    is_first = step is outcome.steps[0]
    if step.status in _NOT_EXECUTABLE:  # A shell's tests end so too, if their function is missing.
        is_missing = step.case is None or (is_first and not is_driven)
    else:
        is_missing = is_first and bool(_NO_SUCH_FILE.search(step.diagnostic))
    has_crashed = outcome.error_class == COMPILER_CRASH
    if step.status and not step.hidden and (is_missing or has_crashed):
        mend = "Correct the command or, if it is right, prove that with a reference."
        return f"On an empty program it says: {last_words(outcome)}\n{mend}"
    return None
