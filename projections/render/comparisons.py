"""Paired comparisons as a table."""

from collections.abc import Iterator, Sequence

from ..analysis.paired import Comparison
from .facts import origin_notices
from .layout import MISSING, Table, listed, p_value, paragraph, percent, points, whole
from .looks import LOOKS_NOTE


def comparison_table(comparisons: Sequence[Comparison]) -> str:
    scripted = any(each.scripted for each in comparisons)
    notices = origin_notices(scripted, any(each.imported for each in comparisons))
    return "\n\n".join((*map(paragraph, notices), tabulate_comparisons(comparisons).for_terminal()))


def tabulate_comparisons(comparisons: Sequence[Comparison]) -> Table:
    """Those that are pooled come first."""
    names = ["model"] if len({each.model for each in comparisons}) > 1 else []
    if any(each.cohort is not None for each in comparisons):
        names = ["model", "cohort"] if any(each.model for each in comparisons) else ["cohort"]
    names += ["a", "b", "metric"]
    rows = [
        [*(getattr(each, name) or "(all)" for name in names), *_cells(each)]
        for each in sorted(comparisons, key=lambda each: each.group is not None)
    ]
    notes = [
        "Rates differ in percentage points; tokens are per conversation.",
        "A side is better where the corrected p is under 0.05 and the interval leaves out zero.",
    ]
    if any(each.unmeasured for each in comparisons):
        notes.append(
            "Unmeasured conversations are left out of these figures; "
            "the decision and a gate assume the worst of them."
        )
    has_looks = any(each.look for each in comparisons)
    if has_looks:
        notes.append(LOOKS_NOTE)
    corrected = "corrected p" if has_looks else "Holm p"
    figures = ("tasks", "of a", "of b", "b - a", "95% interval", "p", corrected)
    header = (*names, *figures, "better", "tasks left out")
    aligned = range(len(names), len(names) + len(figures))
    return Table("Paired comparisons", header, rows, " ".join(notes), aligned)


def _cells(comparison: Comparison) -> Iterator[str]:
    is_rate = comparison.metric != "tokens"
    level, change = (percent, points) if is_rate else (whole, "{:+z,.0f}".format)
    difference, low, high = comparison.difference, comparison.low, comparison.high
    yield str(comparison.tasks)
    yield from map(level, (comparison.a_value, comparison.b_value))
    yield MISSING if difference is None else change(difference)
    yield MISSING if low is None or high is None else f"{change(low)} to {change(high)}"
    yield from map(p_value, (comparison.p, comparison.p_holm))
    yield comparison.better or ""
    yield listed((why.replace("_", " "), count) for why, count in comparison.left_out.items())
