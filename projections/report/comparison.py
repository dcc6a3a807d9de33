"""The report of two runs: what `compare A B` says, with the conversations of both."""

from typing import TextIO

from ..analysis.before_after import Diagnosed, Flip, Shift, before_after
from ..analysis.pairing import paired_arms
from ..folds.scores import Score
from ..render import before_after as wording
from ..render.comparisons import tabulate_comparisons
from ..render.costs import spending_text
from ..render.facts import cautions
from .conversations import Conversations
from .templating import TEMPLATES
from .words import class_in_words, in_words, table_in_words


def write_comparison(
    a: Conversations, b: Conversations, names: tuple[str, str], out: TextIO
) -> None:
    before, after = (Diagnosed(run.scores, run.diagnostics) for run in (a, b))
    change = before_after(before, after, names)
    pairs = {pair.new.key: pair for pair in paired_arms(a.scores, b.scores)}
    cohorts_in_a = {pair.new.cohort: pair.old.cohort for pair in pairs.values()}

    def witnesses(flip: Flip) -> dict[str, str]:
        """The two samples that show the change best, as a view of them side by side."""
        old, new, _ = pairs[flip.model, flip.cohort]
        was, now = ([r for r in arm.tasks[flip.task] if r.measured] for arm in (old, new))
        in_a, in_b = (min, max) if flip.change > 0 else (max, min)
        first, second = in_a(was, key=_merit), in_b(now, key=_merit)
        return {"open": a.name(*first.key), "beside": b.name(*second.key)}

    def diagnostic_names(shift: Shift) -> tuple[str, str]:
        kind = (shift.error_class, shift.signature)
        return a.name(cohorts_in_a[shift.cohort], *kind), b.name(shift.cohort, *kind)

    page = TEMPLATES.get_template("comparison.html").generate(
        runs=[a, b],
        change=change,
        wording=wording,
        cautions=[list(map(in_words, cautions(run.scores))) for run in (a, b)],
        spending=[spending_text(run.scores) for run in (a, b)],
        comparisons=table_in_words(tabulate_comparisons(change.comparisons)),
        witnesses=witnesses,
        diagnostic_names=diagnostic_names,
        class_in_words=class_in_words,
    )
    out.writelines(page)


def _merit(row: Score) -> tuple[bool, int]:
    return row.green, -row.turns
