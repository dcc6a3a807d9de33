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
    metrics: Sequence[Metric],
    arms: Sequence[tuple[Arm, Arm]],
    among: Collection[str] | None = None,
    changed: Collection[str] = (),
) -> list[Comparison]:
    """A copy of `blank` for each metric, filled in but for the correction and the decision.

    Only the tasks in `among` count, if it is given, and none that have `changed` between two runs.
    With several pairs of arms, a task's difference is its mean over the pairs that measured it.
    """
    either = set[str]().union(*(arm.tasks for pair in arms for arm in pair))
    both = set[str]().union(*(a.tasks.keys() & b.tasks.keys() for a, b in arms))
    seen = either if among is None else either.intersection(among)
    paired = (both & seen).difference(changed)
    plans = [arm.scores.plan for arm in arms[0]]
    blank = evolve(
        blank,
        left_out={
            "beyond_look": len(either) - len(seen),
            "one_side_only": len(seen - both),
            "changed": len(both & seen) - len(paired),
        },
        scripted=any(plan.mock is not None for plan in plans),
        imported=any(plan.imported is not None for plan in plans),
    )
    unpaired = either - paired
    return [
        _measured(
            evolve(blank, metric=metric),
            [_Sides(a.outcomes(metric), b.outcomes(metric), unpaired) for a, b in arms],
            len(paired),
        )
        for metric in metrics
    ]


class _Sides:
    """One metric of two arms. It applies to both on the tasks that are not `excluded`."""

    def __init__(self, a: Outcomes, b: Outcomes, unpaired: set[str]) -> None:
        self.a, self.b = a, b
        self.excluded = unpaired | (a.totals.keys() ^ b.totals.keys())
        self.eligible = a.totals.keys() - self.excluded
        unknown = [item for side in (a, b) for item in side.unknown.items()]
        self.unmeasured = sum(count for task, count in unknown if task in self.eligible)
        lacking = {task for task, _ in unknown if task not in a.known or task not in b.known}
        self.left, self.right = (side.measured.without(self.excluded | lacking) for side in (a, b))

    def lowest(self) -> Means:
        return self.b.at_worst.without(self.excluded).minus(self.a.at_best)

    def highest(self) -> Means:
        return self.b.at_best.without(self.excluded).minus(self.a.at_worst)


def _measured(blank: Comparison, sides: Sequence[_Sides], paired: int) -> Comparison:
    left, right = averaged([each.left for each in sides]), averaged([each.right for each in sides])
    eligible = len(set[str]().union(*(each.eligible for each in sides)))
    left_out = Counter(
        **blank.left_out, not_applicable=paired - eligible, unmeasured=eligible - len(left.steps)
    )
    unmeasured = sum(each.unmeasured for each in sides)
    result = evolve(blank, left_out=dict(+left_out), unmeasured=unmeasured)
    if not left.steps:
        return result
    result = _with_difference(result, left, right)
    return _at_its_worst(result, sides) if unmeasured else result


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


def _at_its_worst(result: Comparison, sides: Sequence[_Sides]) -> Comparison:
    """Widen a result until it holds however the unmeasured conversations would have gone."""
    if result.metric == "tokens":  # Nothing bounds what an unmeasured conversation would use.
        return evolve(result, widest_low=None, widest_high=None, p_worst=1.0)
    assert result.difference is not None and result.p is not None
    assert result.low is not None and result.high is not None
    lowest = averaged([each.lowest() for each in sides])
    highest = averaged([each.highest() for each in sides])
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
