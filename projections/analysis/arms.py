"""An arm is one model writing in one cohort. Its figures average each task's samples first."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Literal, NamedTuple

from ..folds.scores import Score, Scores
from .statistics import Estimate, pass_at_k, rate_estimate

Metric = Literal["green", "first_attempt", "repair", "tokens"]
RATES: tuple[Metric, ...] = ("green", "first_attempt", "repair")
METRICS: tuple[Metric, ...] = (*RATES, "tokens")


class Tally(NamedTuple):
    """One metric on one task: its total over the `known` conversations, and how many are not."""

    total: int
    known: int
    unknown: int

    def assuming(self, success: bool) -> "Tally":
        """As if every unknown conversation had gone this way."""
        return Tally(self.total + success * self.unknown, self.known + self.unknown, 0)


class Arm:
    def __init__(self, scores: Scores, model: str, cohort: str, tasks: dict[str, list[Score]]):
        self.model = model
        self.cohort = cohort
        self.name = cohort if len(scores.plan.models) == 1 else f"{model} / {cohort}"
        self.scripted = scores.plan.mock is not None
        self.tasks = tasks
        self.rows = [row for rows in tasks.values() for row in rows]
        self.tallies: dict[Metric, dict[str, Tally]] = {metric: {} for metric in METRICS}
        for task, rows in tasks.items():
            self._tally(task, rows, scores.plan.task_for(cohort, task).first_attempt is not None)
        self.green = sum(tally.total for tally in self.tallies["green"].values())
        self.measured = sum(tally.known for tally in self.tallies["green"].values())
        self.tokens = sum(row.tokens for row in self.rows)
        self.cost = math.fsum(row.cost for row in self.rows)

    def _tally(self, task: str, rows: Sequence[Score], supplied: bool) -> None:
        measured = [row for row in rows if row.measured]
        unmeasured = len(rows) - len(measured)
        first = [row.first_attempt_green for row in rows if row.first_attempt_green is not None]
        repaired = [row.repaired for row in measured if row.repaired is not None]
        by_metric: dict[Metric, tuple[Sequence[int], int]] = {
            "green": ([row.green for row in measured], unmeasured),
            "first_attempt": (first, 0 if supplied else len(rows) - len(first)),
            "repair": (repaired, unmeasured),
            "tokens": ([row.tokens for row in measured], unmeasured),
        }
        for metric, (values, unknown) in by_metric.items():
            self.tallies[metric][task] = Tally(sum(values), len(values), unknown)

    def rate(self, metric: Metric, tasks: Iterable[str] | None = None) -> Estimate | None:
        by_task = self.tallies[metric]
        tallies = by_task.values() if tasks is None else (by_task[task] for task in tasks)
        means = [total / known for total, known, _ in tallies if known]
        return rate_estimate(means) if means else None

    def green_assuming(self, success: bool) -> float:
        """The green rate if every unmeasured conversation had gone this way."""
        tallies = [tally.assuming(success) for tally in self.tallies["green"].values()]
        return math.fsum(total / known for total, known, _ in tallies) / len(tallies)

    def green_by_turn(self, turns: int) -> list[float]:
        """The green rate after each turn. Empty if nothing was measured."""
        gains = [0.0] * turns
        measured = {task: known for task, (_, known, _) in self.tallies["green"].items() if known}
        for row in self.rows:
            if row.green:
                gains[row.turns - 1] += 1 / measured[row.key.task]
        return [gain / len(measured) for gain in accumulate(gains)] if measured else []

    def pass_at(self, k: int) -> list[float]:
        """pass@k of each task that has k measured samples."""
        chances = (pass_at_k(known, green, k) for green, known, _ in self.tallies["green"].values())
        return [chance for chance in chances if chance is not None]

    def per_green(self, amount: float) -> float | None:
        return amount / self.green if self.green else None

    def failed_turns(self) -> Counter[str]:
        return Counter(error_class for row in self.rows for error_class in row.failures)


def arms_of(scores: Scores) -> list[Arm]:
    """By model, then cohort, in the plan's order. A cohort that no task applies to has none."""
    plan = scores.plan
    grouped: dict[tuple[str, str], dict[str, list[Score]]] = {
        (model, cohort): {} for model in plan.models for cohort in plan.cohorts
    }
    for (model, cohort, task, _), row in scores.rows.items():
        grouped[model, cohort].setdefault(task, []).append(row)
    return [Arm(scores, *names, tasks) for names, tasks in grouped.items() if tasks]


def last_turn(scores: Scores) -> int:
    """The highest turn that any conversation had checked."""
    return max((row.turns for row in scores.rows.values()), default=0) or 1
