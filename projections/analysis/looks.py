"""The looks of early stopping, and the look at which each result of a run is read.

A look tests the first tasks of the seeded order at a strict level. Reading a result again on other
tasks, or at the usual level, would bring back the error of looking until something shows.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

from ...events.plan import Plan
from ..folds.scores import Scores

# Two-sided levels by share of the tasks, which spend 5% in all (Wang and Tsiatis, shape 0.25).
LEVELS = {
    1 / 16: 0.00002,
    1 / 8: 0.0003,
    3 / 16: 0.0012,
    1 / 4: 0.0026,
    3 / 8: 0.0065,
    1 / 2: 0.0114,
    3 / 4: 0.0222,
    1: 0.0333,
}


class Look(NamedTuple):
    """`level` has yet to be divided by the number of comparisons."""

    tasks: int
    level: float


def planned_looks(plan: Plan) -> list[Look]:
    """Looks that few tasks bring together are one look, at the level of the last."""
    levels = {math.ceil(share * len(plan.tasks)): level for share, level in LEVELS.items()}
    return [Look(tasks, level) for tasks, level in levels.items()]


class Looks:
    """How a run that could stop early is read.

    What no look has settled is read at the `current` one, which is the next that is due. A run
    that was resumed, and has reached its end, is read at the last look throughout.
    """

    def __init__(self, scores: Scores) -> None:
        plan = scores.plan
        planned = {look.tasks: look for look in planned_looks(plan)}
        self.order = plan.task_order()
        self.ran_to_end = not plan.settings.stop_early and not any(
            row.status in ("unfinished", "budget_abort") for row in scores.rows.values()
        )
        taken = [] if self.ran_to_end else scores.looks
        self.settled = {pair: planned[look.tasks] for look in taken for pair in look.settled}
        self.stopped = {arm: planned[look.tasks] for look in taken for arm in look.stopped}
        reached = max((look.tasks for look in scores.looks), default=0)
        due = [look for tasks, look in planned.items() if tasks > reached and not self.ran_to_end]
        self.current = min(due, default=planned[len(plan.tasks)])

    def of_arms(self, arms: Iterable[tuple[str, str]]) -> Look:
        """The last look that all these models and cohorts take part in."""
        return min(self.stopped.get(arm, self.current) for arm in arms)

    def tasks_of(self, look: Look) -> set[str]:
        return set(self.order[: look.tasks])


def looks_of(scores: Scores) -> Looks | None:
    """None for a run with a fixed number of tasks."""
    return Looks(scores) if scores.looks or scores.plan.settings.stop_early else None
