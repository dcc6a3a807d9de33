"""Each task's mean over its samples, held as whole numbers so that ties are exact."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from .statistics import Estimate, rate_estimate


class Means(NamedTuple):
    """A task's mean is its `steps` over `scale`."""

    steps: dict[str, int]
    scale: int

    @property
    def overall(self) -> float:
        return sum(self.steps.values()) / (self.scale * len(self.steps))

    def values(self) -> list[float]:
        return [step / self.scale for step in self.steps.values()]

    def rate(self, level: float) -> Estimate | None:
        if not self.steps:
            return None
        return rate_estimate(self.values(), level)._replace(value=self.overall)

    def on(self, tasks: Collection[str]) -> "Means":
        """Only those of `tasks` that have a mean."""
        steps = self.steps
        return Means({task: steps[task] for task in tasks if task in steps}, self.scale)

    def without(self, tasks: Collection[str]) -> "Means":
        """Quicker than `on` where few are left out, as is usual."""
        if not tasks:
            return self
        steps = self.steps.copy()
        for task in tasks:
            steps.pop(task, None)
        return Means(steps, self.scale)

    def minus(self, other: "Means") -> "Means":
        """On the tasks that both have."""
        scale = math.lcm(self.scale, other.scale)
        own_factor, other_factor, theirs = scale // self.scale, scale // other.scale, other.steps
        steps = {
            task: step * own_factor - theirs[task] * other_factor
            for task, step in self.steps.items()
            if task in theirs
        }
        return Means(steps, scale)


def averaged(parts: Sequence[Means]) -> Means:
    """Each task's mean over the parts that have it."""
    if len(parts) == 1:
        return parts[0]
    counts = Counter(chain.from_iterable(part.steps for part in parts))
    scale = math.lcm(*(part.scale for part in parts)) * math.lcm(*set(counts.values()))
    steps = dict.fromkeys(counts, 0)
    for part in parts:
        factor = scale // part.scale
        for task, step in part.steps.items():
            steps[task] += step * factor // counts[task]
    return Means(steps, scale)


class Outcomes:
    """One metric's value in each conversation that it applies to, by task.

    A value is None where the conversation was not measured. A full success is worth `top`.
    """

    def __init__(self, values: Iterable[tuple[str, int | None]], top: int = 1) -> None:
        self.top = top
        self.totals: dict[str, int] = {}
        self.known: dict[str, int] = {}
        self.unknown: dict[str, int] = {}
        for task, value in values:
            self.totals[task] = self.totals.get(task, 0) + (value or 0)
            counts = self.unknown if value is None else self.known
            counts[task] = counts.get(task, 0) + 1

    @cached_property
    def measured(self) -> Means:
        """Over the measured conversations alone."""
        return self._means(self.totals, self.known)

    @cached_property
    def at_worst(self) -> Means:
        """As if every unmeasured conversation had failed."""
        return self._means(self.totals, self._planned)

    @cached_property
    def at_best(self) -> Means:
        """As if every unmeasured conversation had been a full success."""
        totals = {
            task: total + self.top * self.unknown.get(task, 0)
            for task, total in self.totals.items()
        }
        return self._means(totals, self._planned)

    @cached_property
    def _planned(self) -> dict[str, int]:
        return {task: self.known.get(task, 0) + self.unknown.get(task, 0) for task in self.totals}

    def _means(self, totals: dict[str, int], counts: dict[str, int]) -> Means:
        unit = math.lcm(*set(counts.values()))
        steps = {task: totals[task] * unit // count for task, count in counts.items()}
        return Means(steps, unit * self.top)
