"""The rule of early stopping: a pure function of the scores and the seeded order of the tasks."""

from ...events.errors import InputError
from ...events.plan import Plan
from ...events.types import LookTaken
from ..folds.scores import Scores
from .arms import arms_of
from .compare import compare_within
from .contest import contest_of
from .looks import planned_looks


def look_sizes(plan: Plan) -> list[int]:
    """How many tasks each look covers. The last covers them all."""
    return [look.tasks for look in planned_looks(plan)]


def refuse_pointless(plan: Plan) -> None:
    """Early stopping needs a comparison to settle."""
    if not contest_of(plan).pairs:
        raise InputError(
            "--stop-early stops once a comparison is settled, and this run has one cohort and "
            "one model. Add a second of either, or leave the flag out."
        )


def take_look(scores: Scores, tasks: int) -> LookTaken:
    """Judge the next look that is due, once every conversation of its `tasks` has ended.

    It tests what the verdict rests on: the declared metric, pooled over the models if there are
    several. A contender stops when all its comparisons are settled.
    """
    settings, contest, arms = scores.plan.settings, contest_of(scores.plan), arms_of(scores)
    settled_before = {pair for look in scores.looks for pair in look.settled}
    stopped_before = {arm for look in scores.looks for arm in look.stopped}
    settled = tuple(
        (each.a, each.b)
        for each in compare_within(arms, contest, [None], [settings.metric])
        if (each.a, each.b) not in settled_before
        and (each.better is not None or each.is_within(settings.margin))
    )
    still_open = set(contest.pairs) - settled_before - set(settled)
    going_on = {name for pair in still_open for name in pair}
    done = (
        contest.arm(name, group)
        for name in contest.contenders
        if name not in going_on
        for group in contest.groups
    )
    return LookTaken(tasks, settled, tuple(arm for arm in done if arm not in stopped_before))
