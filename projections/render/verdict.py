"""The comparisons in plain words. The run's metric decides; other clear differences are added."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..analysis.arms import Metric
from ..analysis.paired import Comparison
from ..analysis.standings import Position, Standings
from ..analysis.statistics import ALPHA, fewest_deciding_tasks, tasks_to_detect
from .layout import counted, joined, p_value, percent, points, whole

_MOST_PAIRS_NAMED = 3
MEASURES: dict[Metric, str] = {
    "green": "green rate",
    "first_attempt": "first-attempt rate",
    "repair": "repair rate",
    "by_turn": "by-turn score",
}
_ADVANTAGES: dict[Metric, str] = {
    "green": "is green more often",
    "first_attempt": "is right at the first attempt more often",
    "repair": "is repaired more often",
    "tokens": "uses fewer tokens a conversation",
    "by_turn": "is green sooner",
}


class Conclusion(NamedTuple):
    claim: str
    reasons: str
    decided: bool = False


def overall_verdict(standings: Standings) -> Conclusion:
    """The one verdict of a run: across its models, if there are several."""
    rows, group = standings.overall.rows, standings.overall.group
    leader, names = rows[0].name, [row.name for row in rows]
    deciding = {
        frozenset((each.a, each.b)): each
        for each in standings.deciding(group)
        if each.a in names and each.b in names
    }
    if not deciding:
        return Conclusion("Nothing to compare.", "A verdict takes two cohorts, models or runs.")
    wording = _Wording(standings.comparisons, standings.metric, standings.margin)
    reference = standings.baseline or leader
    against = [
        deciding[pair] for name in names if (pair := frozenset((reference, name))) in deciding
    ]
    closest = wording.of_pair(against[0])
    groups = [ranking.group for ranking in standings.by_group if ranking.group]
    scope = [f"This speaks of {joined(groups)} only."] if group is None else []
    if len(rows) == 2:
        return closest._replace(reasons=" ".join((closest.reasons, *scope)))
    dissent = (
        sentence for each in against[1:] if each.better for sentence in wording.dissent(each)
    )
    others = [each for pair, each in deciding.items() if reference not in pair]
    aside = () if closest.decided else _decided_among(others)
    return Conclusion(
        f"{_claim_of_many(standings)}{wording.scope(against[0])}.",
        " ".join((*_left_open(standings), closest.reasons, *aside, *dissent, *scope)),
        decided=any(each.better for each in against),
    )


def _named(standings: Standings, position: Position) -> list[str]:
    return [row.name for row in standings.overall.rows if row.position == position]


def _claim_of_many(standings: Standings) -> str:
    leader, baseline = standings.overall.rows[0].name, standings.baseline
    better, worse = _named(standings, "better"), _named(standings, "worse")
    if standings.best:
        return f"{leader} is best"
    if better:
        verb = "is" if len(better) == 1 else "are"
        return f"{joined(better)} {verb} better than the baseline {baseline}"
    if worse:
        subject = f"The baseline {baseline}" if baseline else f"{leader} leads, and"
        return f"{subject} is better than {joined(worse)}"
    if not _named(standings, "undecided"):
        return f"No difference from {baseline or leader} is beyond the margin"
    if baseline:
        return f"Inconclusive: none can be told from the baseline {baseline}"
    return "Inconclusive: no single best"


def _left_open(standings: Standings) -> Iterator[str]:
    """What the claim does not say of the others."""
    reference = standings.baseline or standings.overall.rows[0].name
    if _named(standings, "better") and (worse := _named(standings, "worse")):
        yield f"{reference} is better than {joined(worse)}."
    if close := _named(standings, "within margin"):
        yield f"{reference} is within the margin of {joined(close)}."
    if undecided := [name for name in _named(standings, "undecided") if name != reference]:
        yield f"{reference} cannot be told from {joined(undecided, 'or')}."


def _decided_among(others: Sequence[Comparison]) -> Iterator[str]:
    """The claim names only the pairs that hold the leader or the baseline."""
    wins = [f"{each.better} is better than {each.worse}" for each in others if each.better]
    if rest := wins[_MOST_PAIRS_NAMED:]:
        wins[_MOST_PAIRS_NAMED:] = [f"{counted(len(rest), 'more pair')} can be told apart"]
    if wins:
        yield f"Among the others, {joined(wins)}."


def verdicts(
    comparisons: Sequence[Comparison], metric: Metric = "green", margin: float | None = None
) -> list[Conclusion]:
    """One for each pair: the pooled ones first, and among each kind the decided ones."""
    wording = _Wording(comparisons, metric, margin)
    in_order = sorted(wording.deciding, key=lambda c: (c.group is not None, c.better is None))
    return list(map(wording.of_pair, in_order))


class _Wording:
    """Words for one comparison at a time, in the light of the others."""

    def __init__(
        self, comparisons: Sequence[Comparison], metric: Metric, margin: float | None
    ) -> None:
        self.margin = margin
        self.deciding = [each for each in comparisons if each.metric == metric]
        self.models = {each.model for each in self.deciding} - {None}
        self.cohorts = {each.cohort for each in self.deciding} - {None}
        self.by_pair: dict[tuple[str, str], list[Comparison]] = {}
        for each in comparisons:
            self.by_pair.setdefault((each.a, each.b), []).append(each)

    def of_pair(self, main: Comparison) -> Conclusion:
        claim = f"Inconclusive between {main.a} and {main.b}"
        if main.better is not None:
            claim = f"{main.better} is better than {main.worse}"
        elif self.margin is not None and main.is_within(self.margin):
            claim = f"{main.a} and {main.b} are within {100 * self.margin:g} points of each other"
        reasons = (*self._reasons(main), *self.dissent(main), *self._other_advantages(main))
        return Conclusion(f"{claim}{self.scope(main)}.", " ".join(reasons), bool(main.better))

    def scope(self, main: Comparison) -> str:
        if main.group is None:
            kind, groups = ("model", self.models) if self.models else ("cohort", self.cohorts)
            return f" across {counted(len(groups), kind)}"
        model = f" with {main.model}" if len(self.models) > 1 else ""
        return model + (f" in {main.cohort}" if len(self.cohorts) > 1 else "")

    def dissent(self, main: Comparison) -> Iterator[str]:
        """The models, or cohorts, that point the other way than a pooled comparison."""
        if main.group is not None or not main.difference:
            return
        contrary = [
            each
            for each in self.by_pair[main.a, main.b]
            if each.metric == main.metric and (each.difference or 0) * main.difference < 0
        ]
        if not contrary:
            return
        (leader, _), (other, _) = _better_first(main)
        names = joined([str(each.group) for each in contrary])
        gaps = joined([f"{100 * abs(each.difference or 0):.1f}" for each in contrary])
        certain = [str(each.group) for each in contrary if each.better]
        certainty = f"beyond chance for {joined(certain)}" if certain else "which may be chance"
        yield (
            f"{names} {'points' if len(contrary) == 1 else 'point'} the other way: there {other} "
            f"is ahead of {leader} by {gaps} points, {certainty}."
        )

    def _reasons(self, main: Comparison) -> Iterator[str]:
        if main.difference is None:
            measure = MEASURES[main.metric]
            yield "No task was measured in both." if main.applies else f"No task has a {measure}."
            return
        yield _evidence(main)
        unmeasured = counted(main.unmeasured, "unmeasured conversation")
        if main.better is not None or main.is_within(self.margin):
            if main.unmeasured:
                yield f"The {unmeasured} cannot overturn that."
            return
        by_test = main.p_holm is not None and main.p_holm < ALPHA
        by_interval = (main.low or 0) * (main.high or 0) > 0
        if by_test and by_interval:
            yield f"That would decide it, but the {unmeasured} could overturn it: finish the run."
            return
        if by_test or by_interval:
            passed, failed = ("test", "interval") if by_test else ("interval", "corrected test")
            yield f"The {passed} alone shows a difference; the {failed} must show it too."
        yield from _what_would_settle(main, self._divisor(main))
        if main.unmeasured:
            yield f"The {unmeasured} could change the picture."

    def _divisor(self, main: Comparison) -> float:
        """By how much the correction divides the level of 0.05, at most."""
        family = (each for each in self.deciding if (each.group is None) == (main.group is None))
        return ALPHA / main.level if main.look else sum(each.p is not None for each in family)

    def _other_advantages(self, main: Comparison) -> Iterator[str]:
        others = [
            each
            for each in self.by_pair[main.a, main.b]
            if (each.model, each.cohort) == (main.model, main.cohort) and each is not main
        ]
        for each in others:
            # The by-turn score mostly repeats what the rates say, so it speaks only if they don't.
            is_a_repeat = each.metric == "by_turn" and any(
                rate.better and rate.metric in ("green", "first_attempt")
                for rate in (main, *others)
            )
            if each.better is not None and not is_a_repeat:
                (_, ahead), (_, behind) = _better_first(each)
                value_text = whole if each.metric == "tokens" else percent
                yield (
                    f"Beyond chance, {each.better} {_ADVANTAGES[each.metric]} "
                    f"({value_text(ahead)} against {value_text(behind)})."
                )


def _evidence(main: Comparison) -> str:
    assert main.difference is not None and main.low is not None and main.high is not None
    (leader, ahead), (other, behind) = _better_first(main)
    low, high = (main.low, main.high) if main.difference > 0 else (-main.high, -main.low)
    corrected = "corrected" if main.look else "Holm-corrected"
    return (
        f"Over {counted(main.tasks, 'task')}, the {MEASURES[main.metric]} is {percent(ahead)} for "
        f"{leader} and {percent(behind)} for {other}: {points(abs(main.difference))} points (95% "
        f"interval {points(low)} to {points(high)}; {corrected} p {p_value(main.p_holm)})."
    )


def _what_would_settle(main: Comparison, divisor: float) -> Iterator[str]:
    assert main.difference is not None and main.spread is not None
    fewest = fewest_deciding_tasks(divisor)
    planned = main.tasks + sum(main.left_out.get(why, 0) for why in ("unmeasured", "beyond_look"))
    if planned < fewest:
        yield (
            f"That is too few tasks ever to decide: it takes at least {fewest} "
            "on which the two differ."
        )
    # With no gap in sight, aim at one that the present tasks could have missed.
    gap = abs(main.difference) or min(0.1, main.spread / math.sqrt(main.tasks))
    needed = math.ceil(max(tasks_to_detect(gap, main.spread, divisor), fewest, main.tasks * 1.2))
    roughly = round(needed, 2 - len(str(needed)))
    if main.difference:
        yield f"If the gap is real, about {roughly:,} tasks would settle it."
    else:
        yield f"About {roughly:,} tasks would settle a gap as small as {100 * gap:.2g} points."


def _better_first(comparison: Comparison) -> list[tuple[str, float | None]]:
    """The two sides with their values, the better one first."""
    sides = [(comparison.a, comparison.a_value), (comparison.b, comparison.b_value)]
    gain = (comparison.difference or 0) * (-1 if comparison.metric == "tokens" else 1)
    return sides[::-1] if gain > 0 else sides
