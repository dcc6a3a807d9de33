"""Taking a run's recorded replies through today's rule, tools and cases. No model is called."""

from collections.abc import Iterator
from concurrent.futures import Future
from pathlib import Path

from attrs import evolve

from ...events.codec import digest
from ...events.dialogue import Turn
from ...events.errors import InputError
from ...events.plan import Plan
from ...events.types import Baseline, RunStarted
from ...projections.analysis.rechecked import Rechecked
from ...projections.folds.replay import Replay
from ..checks.batch import check_all
from ..checks.blame import GREEN
from ..checks.checkers import CheckOptions, open_checker
from ..checks.health import HealthCheck
from ..checks.interface import Checker, CheckFault, Job, Outcome, already
from ..checks.sharing import SharedChecks
from ..conversation.submission import NO_CODE, Chosen, chosen_anew, record_check
from ..inputs.experiment import load_experiment
from ..toolchains.fingerprint import differences
from ..toolchains.installation import LABEL
from .copies import copy_at_hand
from .moving import moved_to
from .preflight import preflight, require_health


def recheck_run(
    run: Path,
    experiment: Path | None,
    where: CheckOptions,
    *,
    here: Path | None = None,
    same_programs: bool = False,
) -> Rechecked:
    """Without an experiment, the recorded cohorts and cases meet the tools as they are now.

    `same_programs` takes the programs that the run checked, rather than choosing them anew.
    """
    replay = Replay(run)
    plan = _plan_of_today(replay, experiment, here)
    pairs = set(plan.pairs())
    result = Rechecked(plan)

    def jobs() -> Iterator[tuple[tuple[Turn, bool], Job]]:
        for key, turns in replay.conversations():
            checked = [turn for turn in turns if turn.check]
            if (key.cohort, key.task) not in pairs:
                result.skipped += len(checked)
                continue
            task = plan.task_for(key.cohort, key.task)
            anew = checked if same_programs else chosen_anew(plan, checked)
            for turn, now in zip(checked, anew, strict=True):
                yield (turn, turn is checked[-1]), Job(key.cohort, task, now.submission)

    with open_checker(plan, [replay.path.parent], where) as checker:
        result.toolchains = _described(replay.state.start, plan, checker)
        health = HealthCheck(checker, plan, _baselines(replay.state.start, plan, checker))
        shared = SharedChecks(health.submit, plan)

        def submit(job: Job) -> Future[Outcome]:
            return shared.submit(job) if job.program else already(NO_CODE)

        for (turn, is_last), job, outcome in check_all(submit, checker.slots, jobs()):
            if isinstance(outcome, CheckFault):
                result.add_fault(turn, outcome.detail)
            else:
                check = record_check(turn.reply, Chosen(job.program), outcome, plan)
                result.add(turn, Turn(turn.reply, check))
            if is_last:
                result.end_conversation(turn)
    if not (result.checked or result.unmeasured):
        mend = " that is in that experiment. Check the names." if result.skipped else "."
        raise InputError(f"{run} holds no checked reply{mend}")
    result.sort()
    return result


def _plan_of_today(replay: Replay, experiment: Path | None, here: Path | None) -> Plan:
    recorded = replay.state.plan
    if experiment is None:
        folder = here or copy_at_hand(recorded, replay.path.parent)
        return moved_to(recorded, folder) if folder else recorded
    if here:
        raise InputError("an experiment file brings its own folder. Leave out --here.")
    plan = _with_former_names(load_experiment(experiment, {}).plan, recorded)
    if set(plan.pairs()).isdisjoint(recorded.pairs()):
        problem = "shares no cohort and task with that experiment. Check the names."
        raise InputError(f"{replay.path.parent} {problem}")
    written = {name for name, cohort in recorded.cohorts.items() if not cohort.ablation}
    gone, new = written - plan.cohorts.keys(), plan.cohorts.keys() - written
    if gone and new:
        raise InputError(
            f"the run has the cohort {min(gone)} and the experiment has {min(new)} instead, so "
            "those replies would go unchecked. Give the old name back, or make a new baseline."
        )
    return evolve(plan, settings=evolve(plan.settings, max_turns=recorded.settings.max_turns))


def _with_former_names(plan: Plan, recorded: Plan) -> Plan:
    """A task that has only been renamed is still checked."""
    by_content = {task.digest: task for task in plan.tasks.values()}
    renamed = {
        name: evolve(same, id=name)
        for name, task in recorded.tasks.items()
        if name not in plan.tasks and (same := by_content.get(digest(task.content)))
    }
    return evolve(plan, tasks=plan.tasks | renamed)


def _baselines(start: RunStarted, plan: Plan, checker: Checker) -> dict[str, Baseline]:
    """References are not tried: if the toolchain now fails them, the recheck should show that."""
    baselines: dict[str, Baseline] = {}
    for name, cohort in plan.cohorts.items():
        # How a proven toolchain meets an empty program is no reason to refuse it.
        was_proven = name in start.baselines and start.baselines[name].ending == GREEN
        settle = preflight if was_proven and not cohort.language else require_health
        baselines |= settle(evolve(plan, cohorts={name: cohort}), None, checker).baselines
    return baselines


def _described(start: RunStarted, plan: Plan, checker: Checker) -> str:
    changes = differences(start.toolchains, checker.toolchains)
    since = f"Changed since the run: {changes}." if changes else "None has changed since the run."
    labels = (label for toolchain in checker.toolchains.values() for label in toolchain.hashes)
    tools = ", ".join(dict.fromkeys(label for label in labels if not label.startswith(LABEL)))
    return f"Checked with {tools}, for the experiment in {plan.sources.here}. {since}"
