"""The standings of a run as plain data: who leads, and who cannot be told from the leader."""

from collections.abc import Sequence
from typing import Literal

from attrs import evolve, frozen

from ...events.model import currency_of
from ..folds.scores import Scores
from .arms import METRICS, Arm, Metric, arms_of, known_cost
from .compare import compare_arms
from .contest import Across, Contest, contest_of
from .means import Means, averaged
from .paired import Comparison

Position = Literal["leader", "baseline", "better", "worse", "within margin", "undecided"]


@frozen
class Standing:
    """One cohort, or one model. `position` is against the baseline if any, else the leader.

    `rate` is of the run's metric, with its interval from `low` to `high`. `green` counts
    conversations. `rates` has the other metrics too. A figure that is not known is None.
    """

    name: str
    rank: int
    position: Position
    rate: float | None
    low: float | None
    high: float | None
    rates: dict[Metric, float | None]
    tasks: int
    green: int
    tokens: int | None
    cost: float | None

    def per_green(self, amount: float | None) -> float | None:
        return amount / self.green if self.green and amount is not None else None


@frozen
class Ranking:
    """The best first, within one model or cohort; `group` is None where they are all pooled."""

    group: str | None
    rows: tuple[Standing, ...]


@frozen
class Standings:
    """`overall` is what the verdict rests on. With one group, it is that group's ranking."""

    across: Across
    metric: Metric
    baseline: str | None
    margin: float | None
    currency: str | None
    overall: Ranking
    by_group: tuple[Ranking, ...]
    comparisons: tuple[Comparison, ...]
    scripted: bool
    imported: bool

    @property
    def rankings(self) -> tuple[Ranking, ...]:
        """Each ranking once, the overall one first."""
        return (self.overall, *self.by_group) if len(self.by_group) > 1 else (self.overall,)

    @property
    def best(self) -> str | None:
        """The leader, if it is decidedly better than every other."""
        leader, *others = self.overall.rows
        deciding = self.deciding(self.overall.group)
        beaten = {each.worse for each in deciding if each.better == leader.name}
        return leader.name if others and beaten >= {row.name for row in others} else None

    def deciding(self, group: str | None) -> list[Comparison]:
        """The comparisons of the run's metric in one ranking."""
        return _deciding(self.comparisons, self.metric, group)


def standings_of(
    scores: Scores, across: Across | None = None, arms: Sequence[Arm] | None = None
) -> Standings:
    """Pass the `arms` of these scores if they are at hand, to save building them again."""
    plan = scores.plan
    arms = arms_of(scores) if arms is None else arms
    contest, comparisons = contest_of(plan, across), compare_arms(arms, across)

    def ranking(group: str | None) -> Ranking:
        deciding = _deciding(comparisons, plan.settings.metric, group)
        return _ranking(contest, group, arms, deciding)

    by_group = tuple(map(ranking, contest.groups))
    return Standings(
        contest.across,
        plan.settings.metric,
        contest.baseline,
        plan.settings.margin,
        currency_of(plan.models),
        by_group[0] if len(by_group) == 1 else ranking(None),
        by_group,
        tuple(comparisons),
        scripted=plan.mock is not None,
        imported=plan.imported is not None,
    )


def _deciding(
    comparisons: Sequence[Comparison], metric: Metric, group: str | None
) -> list[Comparison]:
    return [each for each in comparisons if each.metric == metric and each.group == group]


def _ranking(
    contest: Contest, group: str | None, arms: Sequence[Arm], deciding: Sequence[Comparison]
) -> Ranking:
    by_name = {arm.key: arm for arm in arms}
    groups = contest.groups if group is None else [group]
    sides: dict[str, list[Arm]] = {}
    for name in contest.ranked:
        keys = (contest.arm(name, each) for each in groups)
        if side := [by_name[key] for key in keys if key in by_name]:
            sides[name] = side
    settings = arms[0].scores.plan.settings
    means = {name: _means(side, settings.metric) for name, side in sides.items()}
    order = _in_order({name: m.overall if m.steps else -1 for name, m in means.items()}, deciding)
    reference = contest.baseline or order[0]
    rows: list[Standing] = []
    for rank, name in enumerate(order, 1):
        if name == reference and (contest.baseline or means[name].steps):
            position = "baseline" if contest.baseline else "leader"
        else:
            position = _position(name, reference, deciding, settings.margin)
        row = _standing(name, rank, position, sides[name])
        rows.append(evolve(row, rank=rows[-1].rank) if rows and rows[-1].rate == row.rate else row)
    return Ranking(group, tuple(rows))


def _standing(name: str, rank: int, position: Position, arms: Sequence[Arm]) -> Standing:
    plan = arms[0].scores.plan
    means: dict[Metric, Means] = {m: _means(arms, m) for m in METRICS if m != "tokens"}
    deciding = means[plan.settings.metric]
    estimate = deciding.rate(min(arm.level for arm in arms))
    rate, low, high = (estimate.value, estimate.low, estimate.high) if estimate else (None,) * 3
    return Standing(
        name,
        rank,
        position,
        rate,
        low,
        high,
        rates={metric: each.overall if each.steps else None for metric, each in means.items()},
        tasks=len(deciding.steps),
        green=sum(arm.green for arm in arms),
        tokens=sum(arm.tokens for arm in arms) if plan.imported is None else None,
        cost=known_cost(arms),
    )


def _means(arms: Sequence[Arm], metric: Metric) -> Means:
    """Each task is averaged over the arms that measured it."""
    return averaged([arm.outcomes(metric).measured for arm in arms])


def _in_order(rates: dict[str, float], deciding: Sequence[Comparison]) -> list[str]:
    """By rate, but never above one that is decidedly better.

    The two can disagree, as a rate covers all of a side's tasks and a comparison the shared ones.
    """
    waiting = sorted(rates, key=lambda name: -rates[name])
    order: list[str] = []
    while waiting:
        beaten = {each.worse for each in deciding if each.better in waiting}
        order.append(next((name for name in waiting if name not in beaten), waiting[0]))
        waiting.remove(order[-1])
    return order


def _position(
    name: str, reference: str, deciding: Sequence[Comparison], margin: float | None
) -> Position:
    for each in deciding:
        if {each.a, each.b} == {name, reference}:
            if each.better is not None:
                return "better" if each.better == name else "worse"
            if each.is_within(margin):
                return "within margin"
    return "undecided"
