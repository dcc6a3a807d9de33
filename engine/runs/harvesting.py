"""Making repair tasks from a run, and setting aside those that a later toolchain has mended."""

from pathlib import Path

from attrs import evolve

from ...events.codec import to_bytes
from ...events.dialogue import Turn
from ...events.errors import InputError
from ...events.plan import Plan
from ...projections.folds.replay import Replay
from ...projections.render.repair_tasks import repair_tasks
from ..checks.batch import check_all
from ..checks.interface import Checker, Job, Verdict
from ..conversation.submission import chosen_anew
from ..inputs.experiment import Experiment, load_experiment
from ..notices import notice


def harvest_run(run: Path, out: Path, per_task: int) -> int:
    """Write the tasks as JSONL, and return how many there are."""
    replay = Replay(run)
    plan = _with_references(replay.state.plan)
    conversations = ((key, _as_meant(plan, turns)) for key, turns in replay.conversations())
    tasks = list(repair_tasks(plan, conversations, per_task))
    if not tasks:
        raise InputError(f"{run} holds no failed program to make a task from.")
    if out.exists():
        raise InputError(f"{out} already exists, and harvest never overwrites. Name a new file.")
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_bytes(b"".join(to_bytes(task) + b"\n" for task in tasks))
    return len(tasks)


def without_mended(experiment: Experiment, checker: Checker) -> Experiment:
    """Less the harvested tasks whose first attempt now passes, as there is nothing to repair.

    Every cohort of that language loses the task, so that they still repair the same failures.
    """
    plan = experiment.plan
    harvested = ((name, task) for name, task in plan.pairs() if plan.tasks[task].harvested)
    jobs = (
        (plan.cohorts[name].extension, Job(name, task, task.first_attempt))
        for name, task_id in harvested
        if (task := plan.task_for(name, task_id)).first_attempt is not None
    )
    checker.protections()
    tasks = dict(plan.tasks)
    for extension, job, outcome in check_all(checker.submit, checker.slots, jobs):
        task = tasks[job.task.id]
        if isinstance(outcome, Verdict) and not outcome.error_class and task.applies_to(extension):
            tasks[task.id] = evolve(task, languages=task.languages | {extension: None})
            notice(
                "tasks.set_aside",
                f"Task {task.id} is set aside for .{extension}: its first attempt now passes in "
                f"cohort {job.cohort}, so there is nothing to repair.",
            )
    if tasks == plan.tasks:
        return experiment
    pairs = set(evolve(plan, tasks=tasks).pairs())
    if idle := plan.cohorts.keys() - {name for name, _ in pairs}:
        raise InputError(
            f"every first attempt of cohort {min(idle)} now passes, so it has nothing to repair. "
            "Harvest a newer run."
        )
    left = {task_id for _, task_id in pairs}
    return evolve(
        experiment,
        plan=evolve(plan, tasks={name: task for name, task in tasks.items() if name in left}),
        references={pair: text for pair, text in experiment.references.items() if pair in pairs},
    )


def _as_meant(plan: Plan, turns: list[Turn]) -> list[Turn]:
    """Less those where an earlier release checked another program than the model meant."""
    pairs = zip(turns, chosen_anew(plan, turns), strict=True)
    return [turn for turn, anew in pairs if turn.submission == anew.submission]


def _with_references(plan: Plan) -> Plan:
    """A log of format 1 has none, but the experiment may still be there with the same tasks."""
    if any(task.references for task in plan.tasks.values()) or not plan.sources.answers:
        return plan
    try:
        today = load_experiment(Path(plan.sources.answers[0]).expanduser(), {}).plan.tasks
    except InputError:
        return plan
    tasks = {
        name: evolve(task, references=today[name].references)
        for name, task in plan.tasks.items()
        if name in today and today[name].content == task.content
    }
    return evolve(plan, tasks=plan.tasks | tasks)
