"""Paired comparisons: the cohorts of one run, or like with like across two runs."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import combinations
from typing import Literal

from attrs import Factory, evolve, frozen

from ...events.errors import InputError
from ...events.plan import Plan
from ..folds.scores import Scores
from .arms import METRICS, Arm, Metric, Tally, arms_of
from .statistics import (
    Estimate,
    difference_estimate,
    fewest_deciding_tasks,
    holm,
    sign_flip_p,
    unbounded_difference_estimate,
)

GateResult = Literal["no worse", "worse", "inconclusive"]
Pair = tuple[Tally, Tally]

# Pairs grow with the square, so more cohorts than this are each compared with the first alone.
MOST_COHORTS_IN_ALL_PAIRS = 8


@frozen
class Comparison:
    """`difference` is b minus a, over the `tasks` that both measured.

    `a` and `b` name two cohorts, or two runs that share a `cohort`. `widest_low`, `widest_high`
    and `p_worst` (corrected, like `p_holm`) let the `unmeasured` conversations do their worst.
    """

    model: str
    cohort: str | None
    a: str
    b: str
    metric: Metric
    tasks: int = 0
    differing: int = 0
    a_value: float | None = None
    b_value: float | None = None
    difference: float | None = None
    low: float | None = None
    high: float | None = None
    spread: float | None = None
    p: float | None = None
    p_holm: float | None = None
    left_out: dict[str, int] = Factory(dict[str, int])
    unmeasured: int = 0
    widest_low: float | None = None
    widest_high: float | None = None
    p_worst: float | None = None
    scripted: bool = False


def compare_cohorts(scores: Scores) -> list[Comparison]:
    if comparisons := compare_arms(arms_of(scores)):
        return comparisons
    raise InputError("this run has only one cohort. Name a second run to compare it with.")


def compare_arms(arms: Iterable[Arm]) -> list[Comparison]:
    """Each model's cohorts against each other, the earlier one as `a`."""
    by_model: dict[str, list[Arm]] = {}
    for arm in arms:
        by_model.setdefault(arm.model, []).append(arm)
    return _corrected(
        _compare(Comparison(model, None, a.cohort, b.cohort, metric), a, b)
        for model, cohorts in by_model.items()
        for a, b in _pairs(cohorts)
        for metric in METRICS
    )


def _pairs(arms: Sequence[Arm]) -> Iterable[tuple[Arm, Arm]]:
    if len(arms) <= MOST_COHORTS_IN_ALL_PAIRS:
        return combinations(arms, 2)
    return ((arms[0], other) for other in arms[1:])


def compare_runs(a: Scores, b: Scores, names: tuple[str, str] = ("A", "B")) -> list[Comparison]:
    """Each model and cohort of `a` against its like in `b`. `names` labels the two runs."""
    models = _counterparts("model", a.plan.models, b.plan.models)
    cohorts = _counterparts("cohort", a.plan.cohorts, b.plan.cohorts)
    later_arms = {(arm.model, arm.cohort): arm for arm in arms_of(b)}
    comparisons: list[Comparison] = []
    any_shared_task = False
    for old in arms_of(a):
        new = later_arms.get((models.get(old.model, ""), cohorts.get(old.cohort, "")))
        if new is None:
            continue
        shared = old.tasks.keys() & new.tasks.keys()
        changed = {task for task in shared if not _is_same(task, a.plan, old, b.plan, new)}
        any_shared_task |= shared != changed
        model, cohort = _renamed(old.model, new.model), _renamed(old.cohort, new.cohort)
        for metric in METRICS:
            blank = Comparison(model, cohort, *names, metric)
            comparisons.append(_compare(blank, old, new, changed))
    if not any_shared_task:
        raise InputError("the runs cannot be paired: they share no task with the same content.")
    return _corrected(comparisons)


def _counterparts(kind: str, a: Collection[str], b: Collection[str]) -> dict[str, str]:
    if len(a) == len(b) == 1:
        return dict(zip(a, b, strict=True))
    if shared := {name: name for name in a if name in b}:
        return shared
    raise InputError(
        f"the runs cannot be paired: they share no {kind}. "
        f"One has {', '.join(a)} and the other {', '.join(b)}."
    )


def _renamed(old: str, new: str) -> str:
    return old if old == new else f"{old} -> {new}"


def _is_same(task: str, plan_a: Plan, a: Arm, plan_b: Plan, b: Arm) -> bool:
    """An edit to another language's variant, or to a mere label, does not change a task."""
    digest = plan_a.tasks[task].digest
    if digest and digest == plan_b.tasks[task].digest:
        return True
    return plan_a.task_for(a.cohort, task).content == plan_b.task_for(b.cohort, task).content


def _compare(blank: Comparison, a: Arm, b: Arm, changed: Collection[str] = ()) -> Comparison:
    left, right = a.tallies[blank.metric], b.tallies[blank.metric]
    shared = [(x, right[task]) for task, x in left.items() if task in right and task not in changed]
    eligible = [(x, y) for x, y in shared if (x.known or x.unknown) and (y.known or y.unknown)]
    measured = [(x, y) for x, y in eligible if x.known and y.known]
    left_out = Counter(
        one_side_only=len(left.keys() ^ right.keys()),
        changed=len(changed),
        not_applicable=len(shared) - len(eligible),
        unmeasured=len(eligible) - len(measured),
    )
    unmeasured = sum(x.unknown + y.unknown for x, y in eligible)
    scripted = a.scripted or b.scripted
    result = evolve(blank, left_out=dict(+left_out), unmeasured=unmeasured, scripted=scripted)
    if not measured:
        return result
    differences = _Differences(measured)
    estimate, p = differences.estimate(blank.metric), sign_flip_p(differences.steps)
    result = evolve(
        result,
        tasks=len(measured),
        differing=len(measured) - differences.steps.count(0),
        a_value=math.fsum(x.total / x.known for x, _ in measured) / len(measured),
        b_value=math.fsum(y.total / y.known for _, y in measured) / len(measured),
        difference=estimate.value,
        low=estimate.low,
        high=estimate.high,
        spread=estimate.spread,
        p=p,
    )
    if not unmeasured:
        return evolve(result, widest_low=estimate.low, widest_high=estimate.high, p_worst=p)
    if blank.metric == "tokens":  # Nothing bounds what an unmeasured conversation would use.
        return evolve(result, p_worst=1.0)
    lowest, highest = (
        _Differences([(x.assuming(not b_wins), y.assuming(b_wins)) for x, y in eligible])
        for b_wins in (False, True)
    )
    adverse = lowest if estimate.value > 0 else highest
    keeps_its_sign = sum(adverse.steps) * sum(differences.steps) > 0
    return evolve(
        result,
        widest_low=min(estimate.low, lowest.estimate(blank.metric).low),
        widest_high=max(estimate.high, highest.estimate(blank.metric).high),
        p_worst=max(p, sign_flip_p(adverse.steps)) if keeps_its_sign else 1.0,
    )


class _Differences:
    """Each task's b minus a, in whole steps of a common fraction, so that ties are exact."""

    def __init__(self, pairs: Sequence[Pair]) -> None:
        self.scale = scale = math.lcm(*{tally.known for pair in pairs for tally in pair})
        self.steps = [y.total * scale // y.known - x.total * scale // x.known for x, y in pairs]

    def estimate(self, metric: Metric) -> Estimate:
        method = unbounded_difference_estimate if metric == "tokens" else difference_estimate
        estimate = method([step / self.scale for step in self.steps])
        return estimate._replace(value=sum(self.steps) / (self.scale * len(self.steps)))


def _corrected(comparisons: Iterable[Comparison]) -> list[Comparison]:
    """Holm's correction, where a family is all the comparisons of one metric."""
    results = list(comparisons)
    for metric in METRICS:
        family = [
            (index, each.p, each.p_worst)
            for index, each in enumerate(results)
            if each.metric == metric and each.p is not None and each.p_worst is not None
        ]
        observed, worst = holm([p for _, p, _ in family]), holm([p for _, _, p in family])
        for (index, _, _), p_holm, p_worst in zip(family, observed, worst, strict=True):
            results[index] = evolve(results[index], p_holm=p_holm, p_worst=p_worst)
    return results


def gate(comparisons: Iterable[Comparison], metric: Metric, margin: float) -> GateResult:
    """Whether b is worse than a by more than `margin`: in none of the comparisons, or in any."""
    outcomes = {_outcome(each, margin) for each in comparisons if each.metric == metric}
    if "worse" in outcomes:
        return "worse"
    return "no worse" if outcomes == {"no worse"} else "inconclusive"


def _outcome(comparison: Comparison, margin: float) -> GateResult:
    low, high = comparison.widest_low, comparison.widest_high
    if low is None or high is None:
        return "inconclusive"
    is_tokens = comparison.metric == "tokens"
    # That interval takes its scale from the data, so a few like tasks make it deceptively narrow.
    if is_tokens and comparison.tasks < fewest_deciding_tasks():
        return "inconclusive"
    least_loss, most_loss = (low, high) if is_tokens else (-high, -low)
    if least_loss > margin:
        return "worse"
    return "no worse" if most_loss <= margin else "inconclusive"
