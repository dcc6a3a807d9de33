"""Taking a run's recorded programs through today's toolchain and cases. No model is called."""

from collections.abc import Iterator
from pathlib import Path

from attrs import Factory, define, frozen

from ...events.dialogue import Turn
from ...events.errors import InputError
from ...events.plan import Key
from ...projections.folds.replay import Replay
from ..checks.batch import check_all
from ..checks.checkers import CheckOptions, open_checker
from ..checks.health import HealthCheck
from ..checks.interface import CheckFault, Job
from ..conversation.submission import Chosen, record_check
from ..inputs.experiment import Experiment
from .preflight import require_health


@frozen(order=True)
class Move:
    """`before` and `now` are `green`, an error class, or why there is no verdict."""

    conversation: Key
    turn: int
    before: str
    now: str


@define
class Rechecked:
    """`skipped` counts programs whose cohort or task is not in today's experiment."""

    checked: int = 0
    skipped: int = 0
    moved: list[Move] = Factory(list[Move])
    unmeasured: list[Move] = Factory(list[Move])


def recheck(run: Path, today: Experiment | None, where: CheckOptions) -> Rechecked:
    """Without an experiment, the recorded cohorts and cases meet the tools as they are now."""
    replay = Replay(run)
    plan = today.plan if today else replay.state.plan
    pairs = set(plan.pairs())
    if not pairs & set(replay.state.plan.pairs()):
        raise InputError(f"{run} shares no cohort and task with that experiment. Check the names.")
    result = Rechecked()

    def jobs() -> Iterator[tuple[Turn, Job]]:
        for key, turns in replay.conversations():
            for turn in (turn for turn in turns if turn.check and turn.check.steps):
                if (key.cohort, key.task) in pairs:
                    yield (
                        turn,
                        Job(key.cohort, plan.task_for(key.cohort, key.task), turn.submission),
                    )
                else:
                    result.skipped += 1

    with open_checker(plan, [replay.path.parent], where) as checker:
        # References are left out: a toolchain that fails them moves verdicts, and that is the news.
        health = HealthCheck(checker, plan, require_health(plan, None, checker).baselines)
        for (reply, check), job, outcome in check_all(health.submit, checker.slots, jobs()):
            before = (check and check.error_class) or "green"
            if isinstance(outcome, CheckFault):
                result.unmeasured.append(
                    Move(reply.conversation, reply.turn, before, outcome.detail)
                )
                continue
            result.checked += 1
            now = record_check(reply, Chosen(job.program), outcome, plan).error_class or "green"
            if now != before:
                result.moved.append(Move(reply.conversation, reply.turn, before, now))
    result.moved.sort()
    return result
