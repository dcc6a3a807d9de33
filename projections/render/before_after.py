"""`compare A B` in words, for the terminal. The report of two runs uses the same ones."""

from collections.abc import Iterator, Sequence

from ..analysis.arms import arm_name
from ..analysis.before_after import BeforeAfter, Flip, Share, Shift
from ..analysis.differences import Difference
from .facts import cautions
from .layout import Table, counted, paragraph
from .text import one_line
from .verdict import Conclusion, verdicts

NO_DIFFERENCE = "Nothing that the logs record: the same spec, toolchain, model and settings."
NO_FLIP = "No task flipped."
NO_SHIFT = "No diagnostic grew or shrank."

_MOST_DIFF_LINES = 10
_MOST_TASKS = 20
_MOST_SHIFTS = 10
_FLIPS = {
    ("green", True): "Green more often in B",
    ("green", False): "Green less often in B",
    ("first_attempt", True): "Green as often, but more often at the first attempt",
    ("first_attempt", False): "Green as often, but less often at the first attempt",
}


def before_after_text(change: BeforeAfter) -> str:
    runs = (("A", change.before.scores), ("B", change.after.scores))
    blocks = [
        "\n".join(f"{side} is {one_line(n)}" for side, n in zip("AB", change.names, strict=True)),
        *(paragraph(f"{side}: {caution}") for side, scores in runs for caution in cautions(scores)),
        "\n".join(("What differed", *_differences(change.differences))),
        *(paragraph(f"{each.claim} {each.reasons}") for each in run_verdicts(change)),
        *_flips(change),
        *_shifts(change.shifts),
    ]
    return "\n\n".join(blocks) + "\n"


def run_verdicts(change: BeforeAfter) -> list[Conclusion]:
    return verdicts(change.comparisons, change.after.scores.plan.settings.metric)


def subject_of(difference: Difference) -> str:
    return f"{difference.kind} ({difference.of})" if difference.of else difference.kind


def flip_groups(change: BeforeAfter) -> Iterator[tuple[str, list[tuple[str, list[Flip]]]]]:
    """Each way of flipping that occurred: its title, and its flips by the arm's name."""
    plan = change.after.scores.plan
    for (metric, is_gain), title in _FLIPS.items():
        by_arm: dict[str, list[Flip]] = {}
        for flip in change.flips:
            if (flip.metric, flip.change > 0) == (metric, is_gain):
                by_arm.setdefault(arm_name(plan, flip.model, flip.cohort), []).append(flip)
        if by_arm:
            yield title, sorted(by_arm.items())


def flip_text(flip: Flip) -> str:
    before, after = flip.before, flip.after
    if before.of == after.of == 1:
        return flip.task
    return f"{flip.task} ({before.times}/{before.of} to {after.times}/{after.of})"


def shift_groups(shifts: Sequence[Shift]) -> Iterator[tuple[str, list[Shift]]]:
    """Those that grew, and those that shrank, if any, each with a title."""
    grew = [shift for shift in shifts if shift.change > 0]
    shrank = [shift for shift in shifts if shift.change < 0]
    for verb, some in (("grew", grew), ("shrank", shrank)):
        if some:
            yield f"Diagnostics that {verb} (blocked turns / conversations)", some


def share_text(share: Share) -> str:
    return f"{share.times:,} / {share.of:,}"


def _differences(differences: Sequence[Difference]) -> Iterator[str]:
    if not differences:
        yield f"  {NO_DIFFERENCE}"
    for each in differences:
        yield one_line(f"  {subject_of(each)}: {each.text}")
        lines = [line for line in each.diff if not line.startswith("@@") and line[1:].strip()]
        yield from (f"      {one_line(line[:90])}" for line in lines[:_MOST_DIFF_LINES])
        if rest := lines[_MOST_DIFF_LINES:]:
            yield f"      ({counted(len(rest), 'more line')})"


def _flips(change: BeforeAfter) -> Iterator[str]:
    if not change.flips:
        yield NO_FLIP
    for title, by_arm in flip_groups(change):
        yield "\n".join((title, *(_tasks(arm, flips) for arm, flips in by_arm)))


def _tasks(arm: str, flips: Sequence[Flip]) -> str:
    names = [flip_text(flip) for flip in flips[:_MOST_TASKS]]
    if rest := flips[_MOST_TASKS:]:
        names.append(f"and {len(rest):,} more")
    text = paragraph(f"{arm}, {counted(len(flips), 'task')}: {', '.join(names)}")
    return "  " + text.replace("\n", "\n    ")


def _shifts(shifts: Sequence[Shift]) -> Iterator[str]:
    if not shifts:
        yield NO_SHIFT
    for title, some in shift_groups(shifts):
        header = ("cohort", "in A", "in B", "diagnostic")
        rows = [_row(shift) for shift in some[:_MOST_SHIFTS]]
        table = Table("", header, rows, figures=range(1, 3)).as_text().split("\n")
        rest = [f"and {len(some) - _MOST_SHIFTS:,} more"] if some[_MOST_SHIFTS:] else []
        yield "\n  ".join((title, *table, *rest))


def _row(shift: Shift) -> tuple[str, ...]:
    counts = map(share_text, (shift.before, shift.after))
    return (shift.cohort, *counts, f"{shift.error_class}: {shift.signature}")
