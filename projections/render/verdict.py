"""The comparisons in plain words. The green rate decides; other clear differences are added."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from ..analysis.arms import Metric
from ..analysis.compare import Comparison
from ..analysis.statistics import ALPHA, fewest_deciding_tasks, tasks_to_detect
from .layout import counted, p_value, percent, points, whole

_ADVANTAGES: dict[Metric, str] = {
    "first_attempt": "is right at the first attempt more often",
    "repair": "is repaired more often",
    "tokens": "uses fewer tokens a conversation",
}


class Conclusion(NamedTuple):
    claim: str
    reasons: str
    decided: bool = False


def verdicts(comparisons: Sequence[Comparison]) -> list[Conclusion]:
    """One for each pair of cohorts, the decided ones first."""
    if not comparisons:
        return [Conclusion("Nothing to compare.", "A verdict takes two cohorts, or two runs.")]
    several_models = len({each.model for each in comparisons}) > 1
    family = sum(each.metric == "green" and each.p is not None for each in comparisons)
    found: list[Conclusion] = []
    for _, (green, *others) in groupby(comparisons, lambda each: (each.model, each.a, each.b)):
        claim, reasons, decided = _on_green(green, family)
        claim += f" with {green.model}." if several_models else "."
        found.append(Conclusion(claim, " ".join((reasons, *_other_advantages(others))), decided))
    return sorted(found, key=lambda verdict: not verdict.decided)


def _on_green(green: Comparison, family: int) -> Conclusion:
    undecided = f"Inconclusive between {green.a} and {green.b}"
    if green.difference is None or green.low is None or green.high is None:
        return Conclusion(undecided, "No task was measured in both.")
    (leader, ahead), (other, behind) = _ranked(green)
    low, high = (green.low, green.high) if leader == green.b else (-green.high, -green.low)
    gap = abs(green.difference)
    evidence = (
        f"Over {counted(green.tasks, 'task')}, the green rate is {percent(ahead)} for {leader} "
        f"and {percent(behind)} for {other}: {points(gap)} points (95% interval {points(low)} "
        f"to {points(high)}; Holm-corrected p {p_value(green.p_holm)})."
    )
    unmeasured = counted(green.unmeasured, "unmeasured conversation")
    if _is_significant(green.p_worst):
        aside = f" The {unmeasured} cannot overturn that." if green.unmeasured else ""
        return Conclusion(f"{leader} is better than {other}", evidence + aside, decided=True)
    if _is_significant(green.p_holm):
        advice = f"That would decide it, but the {unmeasured} could overturn it: finish the run."
        return Conclusion(undecided, f"{evidence} {advice}")
    aside = f" The {unmeasured} could change the picture." if green.unmeasured else ""
    return Conclusion(undecided, " ".join((evidence, *_what_would_settle(green, family))) + aside)


def _what_would_settle(green: Comparison, family: int) -> Iterator[str]:
    assert green.difference is not None and green.spread is not None
    fewest = fewest_deciding_tasks(family)
    planned = green.tasks + green.left_out.get("unmeasured", 0)
    if planned < fewest:
        yield (
            f"That is too few tasks ever to decide: it takes at least {fewest} "
            "on which the cohorts differ."
        )
    # With no gap in sight, aim at one that the present tasks could have missed.
    gap = abs(green.difference) or min(0.1, green.spread / math.sqrt(green.tasks))
    needed = math.ceil(max(tasks_to_detect(gap, green.spread, family), fewest, green.tasks * 1.2))
    roughly = round(needed, 2 - len(str(needed)))
    if green.difference:
        yield f"If the gap is real, about {roughly:,} tasks would settle it."
    else:
        yield f"About {roughly:,} tasks would settle a gap as small as {100 * gap:.2g} points."


def _other_advantages(comparisons: Sequence[Comparison]) -> Iterator[str]:
    for each in comparisons:
        # The padded interval is the more cautious of the two on few tasks.
        excludes_zero = (each.low or 0) * (each.high or 0) > 0
        if _is_significant(each.p_worst) and excludes_zero:
            (leader, ahead), (_, behind) = _ranked(each)
            level = whole if each.metric == "tokens" else percent
            advantage = _ADVANTAGES[each.metric]
            yield f"Beyond chance, {leader} {advantage} ({level(ahead)} against {level(behind)})."


def _ranked(comparison: Comparison) -> list[tuple[str, float | None]]:
    """The two sides with their values, the better one first."""
    sides = [(comparison.a, comparison.a_value), (comparison.b, comparison.b_value)]
    gain = (comparison.difference or 0) * (-1 if comparison.metric == "tokens" else 1)
    return sides[::-1] if gain > 0 else sides


def _is_significant(p: float | None) -> bool:
    return p is not None and p < ALPHA
