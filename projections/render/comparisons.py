"""Paired comparisons as a table."""

from collections.abc import Iterator, Sequence

from ..analysis.arms import Metric
from ..analysis.compare import gate, gate_one
from ..analysis.paired import Comparison
from .layout import MISSING, Table, listed, p_value, percent, points, signed, whole
from .looks import LOOKS_NOTE
from .text import one_line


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
        "A side wins where the corrected p is under 0.05 and the interval leaves out zero.",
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


def gate_text(comparisons: Sequence[Comparison], metric: Metric, margin: float) -> str:
    """The gate's outcome, and before it the comparisons that keep it from passing."""
    outcome = gate(comparisons, metric, margin)
    gated = [each for each in comparisons if each.metric == metric]
    lines: list[str] = []
    if not any(each.applies for each in gated):
        lines.append(f"{metric} is not applicable: no task has it on both sides.")
    elif outcome != "no worse" and len(gated) > 1:
        for each in gated:
            if gate_one(each, margin) == outcome:
                where = " / ".join(filter(None, (each.model, each.cohort))) or "all"
                lines.append(f"{each.b} against {each.a} ({where}): {outcome}")
    return "\n".join((*map(one_line, lines), f"gate on {metric}, margin {margin:g}: {outcome}"))


def _cells(comparison: Comparison) -> Iterator[str]:
    is_rate = comparison.metric != "tokens"
    value_text, change_text = (percent, points) if is_rate else (whole, signed)
    difference, low, high = comparison.difference, comparison.low, comparison.high
    yield str(comparison.tasks)
    yield from map(value_text, (comparison.a_value, comparison.b_value))
    yield MISSING if difference is None else change_text(difference)
    yield MISSING if low is None or high is None else f"{change_text(low)} to {change_text(high)}"
    yield from map(p_value, (comparison.p, comparison.p_holm))
    yield comparison.better or ""
    yield listed((why.replace("_", " "), count) for why, count in comparison.left_out.items())
