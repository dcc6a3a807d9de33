"""An arm is one model writing in one cohort. Its figures average each task's samples first."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Literal

from ...events.plan import Plan
from ..folds.scores import Score, Scores
from .looks import Looks, looks_of
from .means import Means, Outcomes
from .statistics import ALPHA, Estimate, pass_at_k, rate_estimate

Metric = Literal["green", "first_attempt", "repair", "tokens", "by_turn"]
RATES: tuple[Metric, ...] = ("green", "first_attempt", "repair")
METRICS: tuple[Metric, ...] = (*RATES, "tokens", "by_turn")
METRIC_NAMES: dict[Metric, str] = {
    "green": "green",
    "first_attempt": "first attempt",
    "repair": "repair",
    "by_turn": "by turn",
}


class Arm:
    """`level` is that of its intervals: 0.05, or its last look's where the run could stop early."""

    def __init__(
        self, scores: Scores, looks: Looks | None, model: str, cohort: str, rows: list[Score]
    ) -> None:
        self.scores = scores
        self.looks = looks
        self.model = model
        self.cohort = cohort
        self.key = model, cohort
        self.name = arm_name(scores.plan, model, cohort)
        self.level = looks.of_arms([self.key]).level if looks else ALPHA
        self.rows = rows
        self.tasks: dict[str, list[Score]] = {}
        for row in rows:
            self.tasks.setdefault(row.key.task, []).append(row)
        self.green = sum(row.green for row in rows)
        self.measured = sum(row.measured for row in rows)
        self.tokens = sum(row.tokens for row in rows)
        self.cost = math.fsum(row.cost for row in rows)
        self._outcomes: dict[Metric, Outcomes] = {}

    def outcomes(self, metric: Metric) -> Outcomes:
        if metric not in self._outcomes:
            self._outcomes[metric] = self._measure(metric)
        return self._outcomes[metric]

    def _measure(self, metric: Metric) -> Outcomes:
        allowed = self.scores.max_turns
        match metric:
            case "green":
                return _green_by(allowed, self.rows)
            case "first_attempt":
                return _green_by(1, (row for row in self.rows if not self._is_supplied(row)))
            case "repair":
                rows = self.rows if allowed > 1 else []
                return _green_by(allowed, (row for row in rows if row.failures or not row.measured))
            case "by_turn":
                turns_green = (
                    (row.key.task, _turns_green(row, allowed) if row.measured else None)
                    for row in self.rows
                )
                return Outcomes(turns_green, top=allowed)
            case "tokens":
                # Of replies alone: what a failed call was billed says nothing of the model.
                rows = self.rows if self.scores.plan.imported is None else []
                return Outcomes(
                    (r.key.task, sum(r.turn_tokens) if r.measured else None) for r in rows
                )

    def _is_supplied(self, row: Score) -> bool:
        if row.turns:
            return row.supplied
        return self.scores.plan.task_for(self.cohort, row.key.task).first_attempt is not None

    def rate(self, metric: Metric, tasks: Collection[str] | None = None) -> Estimate | None:
        means = self.outcomes(metric).measured
        return (means if tasks is None else means.on(tasks)).rate(self.level)

    def green_by(self, turn: int) -> Means:
        """A conversation that was cut short counts for as long as its outcome is known."""
        return _green_by(turn, self.rows).measured

    def green_by_turn(self, turns: int) -> list[float]:
        """The green rate after each turn. Empty if nothing was measured."""
        if not self.measured:
            return []
        return [self.green_by(turn).overall for turn in range(1, turns + 1)]

    def pass_at(self, k: int) -> tuple[Estimate | None, int]:
        """pass@k, and the number of tasks with k measured samples that it rests on."""
        green = self.outcomes("green")
        each = (pass_at_k(known, green.totals[task], k) for task, known in green.known.items())
        chances = [chance for chance in each if chance is not None]
        if k == 1:
            return self.rate("green"), len(chances)  # The same figure, to the last digit.
        return (rate_estimate(chances, self.level) if chances else None), len(chances)

    def cases_passed(self) -> Estimate | None:
        """The share of a task's cases that the last program passed, where all of them are run."""
        passed = Outcomes((row.key.task, row.cases_passed) for row in self.rows if row.measured)
        # A task has its visible case, and then its further `cases`.
        plan, means = self.scores.plan, passed.measured
        shares = [
            step / (means.scale * (1 + len(plan.task_for(self.cohort, task).cases)))
            for task, step in means.steps.items()
        ]
        return rate_estimate(shares, self.level) if shares else None

    def per_green(self, amount: float) -> float | None:
        return amount / self.green if self.green else None

    def failed_turns(self) -> Counter[str]:
        return Counter(error_class for row in self.rows for error_class in row.failures)


def arm_name(plan: Plan, model: str, cohort: str) -> str:
    return cohort if len(plan.models) == 1 else f"{model} / {cohort}"


def _green_by(turn: int, rows: Iterable[Score]) -> Outcomes:
    def outcome(row: Score) -> bool | None:
        if len(row.failures) >= turn:
            return False
        return row.green if row.measured else None

    return Outcomes((row.key.task, outcome(row)) for row in rows)


def _turns_green(row: Score, allowed: int) -> int:
    return allowed - len(row.failures) if row.green else 0


def arms_of(scores: Scores) -> list[Arm]:
    """By model, then cohort, in the plan's order. A cohort that no task applies to has none.

    An arm that was stopped early holds only the tasks of the look that stopped it.
    """
    plan, looks = scores.plan, looks_of(scores)
    grouped: dict[tuple[str, str], list[Score]] = {
        (model, cohort): [] for model in plan.models for cohort in plan.cohorts
    }
    for key, row in scores.rows.items():
        grouped[key.model, key.cohort].append(row)
    if looks:
        for arm in looks.stopped.keys() & grouped.keys():
            tasks = looks.tasks_of(looks.stopped[arm])
            grouped[arm] = [row for row in grouped[arm] if row.key.task in tasks]
    return [Arm(scores, looks, *names, rows) for names, rows in grouped.items() if rows]


def known_cost(arms: Sequence[Arm]) -> float | None:
    """None where some call had no price, or nothing was priced at all."""
    if any(row.unpriced for arm in arms for row in arm.rows):
        return None
    is_priced = any(arm.cost or arm.scores.plan.models[arm.model].price for arm in arms)
    return math.fsum(arm.cost for arm in arms) if is_priced else None


def last_turn(scores: Scores) -> int:
    """The turn after which no conversation's outcome changes or becomes unknown."""
    turns = (row.turns + (not row.measured) for row in scores.rows.values())
    return min(max(turns, default=0) or 1, scores.max_turns)
