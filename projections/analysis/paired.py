"""One paired comparison: the difference between two sides, task by task."""

from collections import Counter
from collections.abc import Collection, Sequence

from attrs import Factory, evolve, frozen

from .arms import Arm, Metric
from .means import Means, Outcomes, averaged
from .statistics import (
    ALPHA,
    Estimate,
    difference_estimate,
    sign_flip_p,
    unbounded_difference_estimate,
)


@frozen
class Comparison:
    """`difference` is b minus a, over the `tasks` that both measured.

    `a` and `b` name two cohorts of a `model`, two models in a `cohort`, or two runs that share
    both. With neither, the comparison is pooled over all models, or all cohorts. `widest_low`,
    `widest_high` and `p_worst` (corrected, like `p_holm`) let the `unmeasured` conversations do
    their worst. `better` is the side that won, if it is decided. In a run that could stop early,
    it is read on the first `look` tasks of the seeded order, with an interval at that `level`.
    """

    model: str | None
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
    imported: bool = False
    better: str | None = None
    level: float = ALPHA
    look: int | None = None

    @property
    def group(self) -> str | None:
        """The model or cohort within which the sides are paired. None if it is pooled."""
        return self.cohort if self.model is None else self.model

    @property
    def worse(self) -> str | None:
        return None if self.better is None else self.b if self.better == self.a else self.a

    @property
    def applies(self) -> bool:
        """False where the metric has no meaning, such as repair with one turn."""
        return bool(self.tasks or self.unmeasured)

    def is_within(self, margin: float | None) -> bool:
        """Whether a difference beyond `margin` is ruled out, in either direction."""
        if margin is None or self.widest_low is None or self.widest_high is None:
            return False
        return -margin <= self.widest_low and self.widest_high <= margin


def measure(
    blank: Comparison,
    arms: Sequence[tuple[Arm, Arm]],
    among: Collection[str] | None = None,
    changed: Collection[str] = (),
) -> Comparison:
    """Fill in all but the correction and the decision, on the tasks `among` these if given.

    With several pairs of arms, a task's difference is its mean over the pairs that measured it.
    """
    sides = [(a.outcomes(blank.metric), b.outcomes(blank.metric)) for a, b in arms]
    either = {task for a, b in arms for task in a.tasks.keys() | b.tasks.keys()}
    both = {task for a, b in arms for task in a.tasks.keys() & b.tasks.keys()}
    seen = either if among is None else either.intersection(among)
    paired = (both & seen).difference(changed)
    eligible = [paired & a.totals.keys() & b.totals.keys() for a, b in sides]
    measured = [paired & a.known.keys() & b.known.keys() for a, b in sides]
    left, right = (
        averaged([each.measured.on(tasks) for each, tasks in zip(side, measured, strict=True)])
        for side in zip(*sides, strict=True)
    )
    applicable = len(set[str]().union(*eligible))
    left_out = Counter(
        beyond_look=len(either) - len(seen),
        one_side_only=len(seen - both),
        changed=len(both & seen) - len(paired),
        not_applicable=len(paired) - applicable,
        unmeasured=applicable - len(left.steps),
    )
    unmeasured = sum(
        side.unknown[task]
        for pair, tasks in zip(sides, eligible, strict=True)
        for side in pair
        for task in tasks.intersection(side.unknown)
    )
    plans = [arm.scores.plan for arm in arms[0]]
    result = evolve(
        blank,
        left_out=dict(+left_out),
        unmeasured=unmeasured,
        scripted=any(plan.mock is not None for plan in plans),
        imported=any(plan.imported is not None for plan in plans),
    )
    if not left.steps:
        return result
    result = _with_difference(result, left, right)
    return _at_its_worst(result, sides, eligible) if unmeasured else result


def _with_difference(result: Comparison, left: Means, right: Means) -> Comparison:
    differences = right.minus(left)
    steps = list(differences.steps.values())
    estimate, p = _estimate(result, differences), sign_flip_p(steps)
    return evolve(
        result,
        tasks=len(steps),
        differing=len(steps) - steps.count(0),
        a_value=left.overall,
        b_value=right.overall,
        difference=differences.overall,
        low=estimate.low,
        high=estimate.high,
        spread=estimate.spread,
        p=p,
        widest_low=estimate.low,
        widest_high=estimate.high,
        p_worst=p,
    )


def _at_its_worst(
    result: Comparison, sides: Sequence[tuple[Outcomes, Outcomes]], eligible: Sequence[set[str]]
) -> Comparison:
    """Widen a result until it holds however the unmeasured conversations would have gone."""
    if result.metric == "tokens":  # Nothing bounds what an unmeasured conversation would use.
        return evolve(result, widest_low=None, widest_high=None, p_worst=1.0)
    assert result.difference is not None and result.p is not None
    assert result.low is not None and result.high is not None
    parts = list(zip(sides, eligible, strict=True))
    lowest = averaged([b.at_worst.on(tasks).minus(a.at_best) for (a, b), tasks in parts])
    highest = averaged([b.at_best.on(tasks).minus(a.at_worst) for (a, b), tasks in parts])
    adverse = lowest if result.difference > 0 else highest
    keeps_its_sign = adverse.overall * result.difference > 0
    return evolve(
        result,
        widest_low=min(result.low, _estimate(result, lowest).low),
        widest_high=max(result.high, _estimate(result, highest).high),
        p_worst=max(result.p, sign_flip_p([*adverse.steps.values()])) if keeps_its_sign else 1.0,
    )


def _estimate(result: Comparison, differences: Means) -> Estimate:
    method = unbounded_difference_estimate if result.metric == "tokens" else difference_estimate
    return method(differences.values(), result.level)
