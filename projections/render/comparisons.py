"""Paired comparisons as a table."""

from collections.abc import Iterator, Sequence

from ..analysis.compare import Comparison
from .facts import SCRIPTED
from .layout import MISSING, Table, listed, p_value, paragraph, percent, points, whole


def comparison_table(comparisons: Sequence[Comparison]) -> str:
    table = tabulate_comparisons(comparisons)
    notice = [SCRIPTED] if any(each.scripted for each in comparisons) else []
    return "\n\n".join((*notice, table.as_text(), paragraph(table.note))) + "\n"


def tabulate_comparisons(comparisons: Sequence[Comparison]) -> Table:
    names = ["model"] if len({each.model for each in comparisons}) > 1 else []
    if any(each.cohort is not None for each in comparisons):
        names = ["model", "cohort"]
    names += ["a", "b", "metric"]
    figures = ("tasks", "of a", "of b", "b - a", "95% interval", "p", "Holm p")
    rows = [[*(getattr(each, name) for name in names), *_cells(each)] for each in comparisons]
    note = "Rates differ in percentage points; tokens are per conversation."
    if any(each.unmeasured for each in comparisons):
        note += " Unmeasured conversations are left out here; a gate assumes the worst of them."
    header = (*names, *figures, "tasks left out")
    return Table("Paired comparisons", header, rows, note, range(len(names), len(header) - 1))


def _cells(comparison: Comparison) -> Iterator[str]:
    is_rate = comparison.metric != "tokens"
    level, change = (percent, points) if is_rate else (whole, "{:+z,.0f}".format)
    difference, low, high = comparison.difference, comparison.low, comparison.high
    yield str(comparison.tasks)
    yield from map(level, (comparison.a_value, comparison.b_value))
    yield MISSING if difference is None else change(difference)
    yield MISSING if low is None or high is None else f"{change(low)} to {change(high)}"
    yield from map(p_value, (comparison.p, comparison.p_holm))
    yield listed((why.replace("_", " "), count) for why, count in comparison.left_out.items())
