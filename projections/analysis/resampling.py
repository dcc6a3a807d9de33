"""Repair against resampling: the share of tasks solved for the tokens spent, in two ways.

Repair goes on with one conversation until it is green or reaches a turn limit. Resampling makes
fresh first attempts until one is green or k are made. Both come from the same conversations.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from ..folds.scores import Score
from .arms import Arm
from .statistics import Estimate, difference_estimate, pass_at_k


class Point(NamedTuple):
    """With `tries` turns or attempts allowed: the mean `tokens` a task, and each one's chance."""

    tries: float
    tokens: float
    chances: list[float]

    @property
    def solved(self) -> float:
        return math.fsum(self.chances) / len(self.chances)


class Matched(NamedTuple):
    """Both ways at the same tokens. `gain` is repair minus resampling, paired by task."""

    repair: Point
    resampling: Point
    gain: Estimate


class Curves(NamedTuple):
    """They start at the same point, the first attempt."""

    repair: list[Point]
    resampling: list[Point]
    level: float

    def matched(self) -> list[Matched]:
        """At the cost of each turn limit that both curves reach, and where the shorter one ends."""
        start = self.repair[0].tokens
        reach = min(self.repair[-1].tokens, self.resampling[-1].tokens)
        budgets = sorted({min(point.tokens, reach) for point in self.repair})
        return [self._at(tokens) for tokens in budgets if tokens > start * (1 + 1e-9)]

    def _at(self, tokens: float) -> Matched:
        repair, resampling = _between(self.repair, tokens), _between(self.resampling, tokens)
        gains = [x - y for x, y in zip(repair.chances, resampling.chances, strict=True)]
        return Matched(repair, resampling, difference_estimate(gains, self.level))


def curves_of(arm: Arm) -> Curves | None:
    """Over the tasks whose samples were all measured. None without several samples and turns."""
    samples = arm.scores.plan.settings.samples
    if samples == 1 or arm.scores.max_turns == 1 or arm.scores.plan.imported is not None:
        return None
    tasks = [
        rows
        for rows in arm.tasks.values()
        if all(row.measured and not row.supplied for row in rows)
    ]
    if not tasks:
        return None
    turns = max(row.turns for rows in tasks for row in rows) or 1
    repair = [_repaired(tasks, turn) for turn in range(1, turns + 1)]
    return Curves(repair, _resampled(tasks, samples), arm.level)


def _repaired(tasks: Sequence[Sequence[Score]], turns: int) -> Point:
    samples = len(tasks[0])
    tokens = sum(sum(row.turn_tokens[:turns]) for rows in tasks for row in rows)
    solved = (sum(row.green and row.turns <= turns for row in rows) for rows in tasks)
    return Point(turns, tokens / (samples * len(tasks)), [count / samples for count in solved])


def _resampled(tasks: Sequence[Sequence[Score]], samples: int) -> list[Point]:
    """Attempts are drawn from a task's samples, in any order and without replacement."""
    tokens: list[list[float]] = [[] for _ in range(samples)]
    chances: list[list[float]] = [[] for _ in range(samples)]
    for rows in tasks:
        greens = [sum(row.turn_tokens[:1]) for row in rows if row.first_attempt_green]
        failures = [sum(row.turn_tokens[:1]) for row in rows if not row.first_attempt_green]
        failures_drawn = 0.0
        for index in range(samples):
            chance = pass_at_k(samples, len(greens), index + 1) or 0
            failures_drawn += 1 - chance
            tokens[index].append(chance * _mean(greens) + failures_drawn * _mean(failures))
            chances[index].append(chance)
    return [Point(index + 1, _mean(tokens[index]), chances[index]) for index in range(samples)]


def _mean(values: Sequence[float]) -> float:
    return math.fsum(values) / len(values) if values else 0


def _between(curve: Sequence[Point], tokens: float) -> Point:
    """The mixture of two neighbouring limits that costs these tokens."""
    index = bisect_left(curve, tokens, lo=1, hi=len(curve) - 1, key=lambda point: point.tokens)
    low, high = curve[index - 1], curve[index]
    share = (tokens - low.tokens) / (high.tokens - low.tokens)
    chances = [x + share * (y - x) for x, y in zip(low.chances, high.chances, strict=True)]
    return Point(low.tries + share, tokens, chances)
