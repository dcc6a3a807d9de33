"""Families of paired comparisons, within one run or across two, and the rule that decides them."""

from collections.abc import Iterable, Sequence
from typing import Literal

from attrs import evolve

from ...events.errors import InputError
from ..folds.scores import Scores
from .arms import METRICS, Arm, Metric, arms_of
from .contest import Across, Contest, contest_of
from .paired import Comparison, measure
from .pairing import paired_arms
from .statistics import ALPHA, fewest_deciding_tasks, holm

GateResult = Literal["no worse", "worse", "inconclusive"]


def compare_cohorts(scores: Scores, across: Across | None = None) -> list[Comparison]:
    """The comparisons of one run. It is an error to have none."""
    comparisons = compare_arms(arms_of(scores), across)
    refuse_lone(comparisons, across)
    return comparisons


def refuse_lone(comparisons: Sequence[Comparison], across: Across | None) -> None:
    if not comparisons:
        lone = "model" if across == "models" else "cohort"
        raise InputError(f"this run has only one {lone}. Name a second run to compare it with.")


def compare_arms(
    arms: Sequence[Arm], across: Across | None = None, metrics: Sequence[Metric] = METRICS
) -> list[Comparison]:
    """The pairs within each group and then, as a family of their own, pooled over the groups."""
    if not arms:
        return []
    contest = contest_of(arms[0].scores.plan, across)
    within = compare_within(arms, contest, contest.groups, metrics)
    pooled = compare_within(arms, contest, [None], metrics) if len(contest.groups) > 1 else []
    return within + pooled


def compare_within(
    arms: Sequence[Arm], contest: Contest, groups: Sequence[str | None], metrics: Sequence[Metric]
) -> list[Comparison]:
    """One family: each pair in each of these groups, where None pools them all."""
    by_name = {arm.key: arm for arm in arms}
    looks, whole_plan = arms[0].looks, arms[0].scores.start.plan
    # A look's level is divided by the pairs of the whole run, even if only some cohorts are shown.
    whole = contest_of(whole_plan, contest.across)
    # The verdict's pairs divide it among themselves. Those of single groups count the pooled too.
    is_the_verdict = None in groups or len(whole.groups) == 1
    family_size = len(whole.pairs) * (1 if is_the_verdict else len(whole.groups) + 1)
    settled = looks.settled if looks and whole == contest_of(whole_plan) else {}
    comparisons: list[Comparison] = []
    for group in groups:
        pooled = contest.groups if group is None else [group]
        model, cohort = (group, None) if contest.across == "cohorts" else (None, group)
        for a, b in contest.pairs:
            names = [(contest.arm(a, each), contest.arm(b, each)) for each in pooled]
            blank, among = Comparison(model, cohort, a, b, metrics[0]), None
            if looks:
                look = settled.get((a, b)) or looks.of_arms(arm for pair in names for arm in pair)
                blank = evolve(blank, look=look.tasks, level=look.level / family_size)
                among = looks.tasks_of(look)
            sides = [(by_name[x], by_name[y]) for x, y in names if x in by_name and y in by_name]
            if sides:
                comparisons += measure(blank, metrics, sides, among)
    return _concluded(comparisons)


def compare_runs(a: Scores, b: Scores, names: tuple[str, str] = ("A", "B")) -> list[Comparison]:
    """Each model and cohort of `a` against its like in `b`. `names` labels the two runs."""
    pairs = paired_arms(a, b)
    if not any(pair.tasks for pair in pairs):
        raise InputError("the runs cannot be paired: they share no task with the same content.")
    comparisons: list[Comparison] = []
    for old, new, changed in pairs:
        model, cohort = _renamed(old.model, new.model), _renamed(old.cohort, new.cohort)
        blank = Comparison(model, cohort, *names, "green")
        if looks := [arm.looks.of_arms([arm.key]) for arm in (old, new) if arm.looks]:
            look = min(looks, key=lambda look: look.level)
            blank = evolve(blank, look=look.tasks, level=look.level / len(pairs))
        comparisons += measure(blank, METRICS, [(old, new)], changed=changed)
    return _concluded(comparisons)


def _renamed(old: str, new: str) -> str:
    return old if old == new else f"{old} -> {new}"


def _concluded(comparisons: Sequence[Comparison]) -> list[Comparison]:
    """Correct the p of each metric's comparisons together, and decide them."""
    results = list(comparisons)
    for metric in METRICS:
        family = [
            (index, each, each.p, each.p_worst)
            for index, each in enumerate(results)
            if each.metric == metric and each.p is not None and each.p_worst is not None
        ]
        members = [each for _, each, _, _ in family]
        observed = _corrected([p for _, _, p, _ in family], members)
        worst = _corrected([p for _, _, _, p in family], members)
        for (index, each, _, _), p_holm, p_worst in zip(family, observed, worst, strict=True):
            better = _better(each) if p_worst < ALPHA else None
            results[index] = evolve(each, p_holm=p_holm, p_worst=p_worst, better=better)
    return results


def _corrected(p_values: Sequence[float], family: Sequence[Comparison]) -> list[float]:
    """A look's level is already divided among the family; its p is scaled to be read at 0.05."""
    if all(each.look is None for each in family):
        return holm(p_values)
    return [min(1.0, p * ALPHA / each.level) for p, each in zip(p_values, family, strict=True)]


def _better(comparison: Comparison) -> str | None:
    """The side that the whole interval favours. The test must agree for it to count."""
    losses = _losses(comparison)
    if losses is None or losses[0] <= 0 <= losses[1]:
        return None
    return comparison.a if losses[0] > 0 else comparison.b


def _losses(comparison: Comparison) -> tuple[float, float] | None:
    """The least and the most that b may lose against a. A gain is a negative loss."""
    low, high = comparison.widest_low, comparison.widest_high
    if low is None or high is None:
        return None
    return (low, high) if comparison.metric == "tokens" else (-high, -low)


def gate(comparisons: Iterable[Comparison], metric: Metric, margin: float) -> GateResult:
    """Whether b is worse than a by more than `margin`: in none of the comparisons, or in any."""
    outcomes = {gate_one(each, margin) for each in comparisons if each.metric == metric}
    if "worse" in outcomes:
        return "worse"
    return "no worse" if outcomes == {"no worse"} else "inconclusive"


def gate_one(comparison: Comparison, margin: float) -> GateResult:
    """It claims a loss, or with no margin a gain, only where the comparison is decided."""
    losses = _losses(comparison)
    # An interval of tokens takes its scale from the data, so a few like tasks make it too narrow.
    is_too_few = comparison.metric == "tokens" and comparison.tasks < fewest_deciding_tasks()
    if losses is None or is_too_few:
        return "inconclusive"
    least_loss, most_loss = losses
    if comparison.better is None and comparison.differing:
        return "no worse" if margin > 0 and most_loss <= margin else "inconclusive"
    if least_loss > margin:
        return "worse"
    return "no worse" if most_loss <= margin else "inconclusive"
