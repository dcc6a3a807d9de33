"""`compare A B` in words."""

from collections.abc import Iterator, Sequence

from ..analysis.before_after import BeforeAfter, Flip, Shift
from ..analysis.differences import Difference
from .facts import cautions
from .layout import Table, counted, paragraph
from .text import one_line
from .verdict import verdicts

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
        *(
            paragraph(f"{each.claim} {each.reasons}")
            for each in verdicts(change.comparisons, change.after.scores.plan.settings.metric)
        ),
        *_flips(change),
        *_shifts(change.shifts),
    ]
    return "\n\n".join(blocks) + "\n"


def _differences(differences: Sequence[Difference]) -> Iterator[str]:
    if not differences:
        yield "  Nothing that the logs record: the same spec, toolchain, model and settings."
    for each in differences:
        subject = f"{each.kind} ({each.of})" if each.of else each.kind
        yield one_line(f"  {subject}: {each.text}")
        lines = [line for line in each.diff if not line.startswith("@@") and line[1:].strip()]
        yield from (f"      {one_line(line[:90])}" for line in lines[:_MOST_DIFF_LINES])
        if rest := lines[_MOST_DIFF_LINES:]:
            yield f"      ({counted(len(rest), 'more line')})"


def _flips(change: BeforeAfter) -> Iterator[str]:
    if not change.flips:
        yield "No task flipped."
    plan = change.after.scores.plan
    for (metric, is_gain), title in _FLIPS.items():
        by_arm: dict[str, list[Flip]] = {}
        for flip in change.flips:
            if (flip.metric, flip.change > 0) == (metric, is_gain):
                arm = flip.cohort if len(plan.models) == 1 else f"{flip.model} / {flip.cohort}"
                by_arm.setdefault(arm, []).append(flip)
        if by_arm:
            yield "\n".join((title, *(_tasks(arm, flips) for arm, flips in sorted(by_arm.items()))))


def _tasks(arm: str, flips: Sequence[Flip]) -> str:
    names = [_task(flip) for flip in flips[:_MOST_TASKS]]
    if rest := flips[_MOST_TASKS:]:
        names.append(f"and {len(rest):,} more")
    text = paragraph(f"{arm}, {counted(len(flips), 'task')}: {', '.join(names)}")
    return "  " + text.replace("\n", "\n    ")


def _task(flip: Flip) -> str:
    before, after = flip.before, flip.after
    if before.of == after.of == 1:
        return flip.task
    return f"{flip.task} ({before.times}/{before.of} to {after.times}/{after.of})"


def _shifts(shifts: Sequence[Shift]) -> Iterator[str]:
    if not shifts:
        yield "No diagnostic grew or shrank."
    grew = [shift for shift in shifts if shift.change > 0]
    shrank = [shift for shift in shifts if shift.change < 0]
    for verb, some in (("grew", grew), ("shrank", shrank)):
        if some:
            header = ("cohort", "in A", "in B", "diagnostic")
            rows = [_row(shift) for shift in some[:_MOST_SHIFTS]]
            table = Table("", header, rows, figures=range(1, 3)).as_text().split("\n")
            rest = [f"and {len(some) - _MOST_SHIFTS:,} more"] if some[_MOST_SHIFTS:] else []
            title = f"Diagnostics that {verb} (blocked turns / conversations)"
            yield "\n  ".join((title, *table, *rest))


def _row(shift: Shift) -> tuple[str, ...]:
    counts = (f"{times:,} / {of:,}" for times, of in (shift.before, shift.after))
    return (shift.cohort, *counts, f"{shift.error_class}: {shift.signature}")
