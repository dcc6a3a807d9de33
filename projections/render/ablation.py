"""What each section of a spec costs and buys, in a run made with `--ablate`."""

from collections.abc import Callable, Sequence

from ...events.model import BYTES_PER_TOKEN
from ...events.plan import Plan
from ..analysis.arms import METRIC_NAMES, Metric
from ..analysis.paired import Comparison
from .layout import MISSING, Table, points, signed, whole

_NOTE = (
    "The whole spec minus the spec without the section, with 95% intervals: a positive figure is "
    "what the section adds. Rates are in percentage points. Its size is estimated from its bytes, "
    "and is sent with every request; tokens per conversation are measured, repairs included. "
    "Undecided does not mean useless: the interval says how much a section may still be worth."
)


def ablation_tables(plan: Plan, comparisons: Sequence[Comparison]) -> list[Table]:
    """One table, or none if no spec was ablated."""
    pairs: dict[tuple[str, str | None], dict[Metric, Comparison]] = {}
    for each in comparisons:
        ablation = plan.cohorts[each.b].ablation if each.b in plan.cohorts else None
        if ablation and ablation.cohort == each.a and each.cohort is None:
            pairs.setdefault((each.b, each.model), {})[each.metric] = each
    if not pairs:
        return []
    shown: tuple[Metric, ...] = (plan.settings.metric, "green", "first_attempt")
    rates = list(dict.fromkeys(shown))
    names = ["section", "model"] if len(plan.models) > 1 else ["section"]
    rows: list[list[str]] = []
    for name, cohort in plan.cohorts.items():
        for model in (None, *plan.models):
            if cohort.ablation and (by_metric := pairs.get((name, model))):
                size = len(plan.cohorts[cohort.ablation.cohort].spec.encode())
                size -= len(cohort.spec.encode())
                labels = [cohort.ablation.section, model or "all models"][: len(names)]
                rows.append([*labels, whole(size / BYTES_PER_TOKEN), *_cells(by_metric, rates)])
    figures = ("size in tokens", "tokens per conversation", *(METRIC_NAMES[m] for m in rates))
    source = next(iter(pairs.values()))["green"].a
    header = (*names, *figures, f"verdict on {METRIC_NAMES[plan.settings.metric]}")
    title = f"What each section of {source}'s spec costs and buys"
    return [Table(title, header, rows, _NOTE, range(len(names), len(header) - 1))]


def _cells(by_metric: dict[Metric, Comparison], rates: Sequence[Metric]) -> list[str]:
    """The first of `rates` decides."""
    deciding = by_metric[rates[0]]
    verdict = {deciding.a: "helps", deciding.b: "hurts"}.get(deciding.better or "", "undecided")
    gains = (_added(by_metric[metric], points) for metric in rates)
    return [_added(by_metric["tokens"], signed), *gains, verdict]


def _added(comparison: Comparison, shown: Callable[[float], str]) -> str:
    """A comparison is ablated minus whole, so its signs are turned."""
    difference, low, high = comparison.difference, comparison.low, comparison.high
    if difference is None or low is None or high is None:
        return MISSING
    return f"{shown(-difference)} ({shown(-high)} to {shown(-low)})"
