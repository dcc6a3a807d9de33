"""Two runs side by side: what differed between them, and what followed."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from attrs import frozen

from ...events.plan import Key
from ..folds.scores import Score, Scores
from .arms import Metric
from .compare import compare_runs
from .diagnostics import Diagnostic, Diagnostics
from .differences import Difference, differences
from .paired import Comparison
from .pairing import PairedArms, paired_arms


class Diagnosed(NamedTuple):
    """A run, with its diagnostics."""

    scores: Scores
    diagnostics: Diagnostics


class Share(NamedTuple):
    times: int
    of: int


@frozen
class _Movement:
    before: Share
    after: Share

    @property
    def change(self) -> Fraction:
        return Fraction(*self.after) - Fraction(*self.before)


@frozen
class Flip(_Movement):
    """A task whose share of green samples, or of green first attempts, moved."""

    model: str
    cohort: str
    task: str
    metric: Metric


@frozen
class Shift(_Movement):
    """How many turns a diagnostic blocked, in how many conversations that were compared."""

    cohort: str
    error_class: str
    signature: str


@frozen
class BeforeAfter:
    """The runs are A and B in `comparisons`. Models and cohorts go by their names in B.

    `flips` and `shifts` have the largest first, and count only tasks that both runs measured.
    """

    names: tuple[str, str]
    before: Diagnosed
    after: Diagnosed
    differences: list[Difference]
    comparisons: list[Comparison]
    flips: list[Flip]
    shifts: list[Shift]


def before_after(a: Diagnosed, b: Diagnosed, names: tuple[str, str]) -> BeforeAfter:
    comparisons = compare_runs(a.scores, b.scores, ("A", "B"))
    pairs = paired_arms(a.scores, b.scores)
    models = {old.model: new.model for old, new, _ in pairs}
    cohorts = {old.cohort: new.cohort for old, new, _ in pairs}
    changed = {task for pair in pairs for task in pair.changed}
    flips = [flip for pair in pairs for flip in _flips(pair)]
    shifts = [
        shift
        for cohort in cohorts
        for shift in _shifts(a, b, [pair for pair in pairs if pair.old.cohort == cohort])
    ]
    return BeforeAfter(
        names,
        a,
        b,
        differences(a.scores, b.scores, models, cohorts, changed),
        comparisons,
        sorted(flips, key=lambda flip: -abs(flip.change)),
        sorted(shifts, key=lambda shift: -abs(shift.change)),
    )


def _flips(pair: PairedArms) -> Iterator[Flip]:
    """A task's first attempts count only where its ending did not move."""
    for task in sorted(pair.tasks):
        before, after = _shares(pair.old.tasks[task]), _shares(pair.new.tasks[task])
        flips = (
            Flip(before[metric], after[metric], pair.new.model, pair.new.cohort, task, metric)
            for metric in before
            if metric in after
        )
        if moved := next((flip for flip in flips if flip.change), None):
            yield moved


def _shares(rows: Sequence[Score]) -> dict[Metric, Share]:
    """Of a task's measured samples."""
    measured = [row for row in rows if row.measured]
    outcomes: dict[Metric, list[bool]] = {
        "green": [row.green for row in measured],
        "first_attempt": [bool(row.first_attempt_green) for row in measured],
    }
    return {metric: Share(sum(each), len(each)) for metric, each in outcomes.items() if each}


def _shifts(a: Diagnosed, b: Diagnosed, pairs: Sequence[PairedArms]) -> Iterator[Shift]:
    """Of one cohort, over all its models, and over the turns that both runs allowed."""
    old_keys: set[Key] = set()
    new_keys: set[Key] = set()
    for pair in pairs:
        for task in pair.tasks:
            sides = (pair.old.tasks[task], pair.new.tasks[task])
            before, after = ([row.key for row in rows if row.measured] for rows in sides)
            if before and after:
                old_keys.update(before)
                new_keys.update(after)
    last_turn, cohort = min(a.scores.max_turns, b.scores.max_turns), pairs[0].new.cohort
    was = _blocked(a.diagnostics.ranked(pairs[0].old.cohort), old_keys, last_turn)
    now = _blocked(b.diagnostics.ranked(cohort), new_keys, last_turn)
    for name in was | now:
        shares = Share(was.get(name, 0), len(old_keys)), Share(now.get(name, 0), len(new_keys))
        if (shift := Shift(*shares, cohort, *name)).change:
            yield shift


def _blocked(
    diagnostics: Sequence[Diagnostic], among: set[Key], last_turn: int
) -> dict[tuple[str, str], int]:
    return {
        (each.error_class, each.signature): count
        for each in diagnostics
        if (count := sum(key in among and turn <= last_turn for key, turn in each.blocked))
    }
