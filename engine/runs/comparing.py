"""Reading runs in order to compare them."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from ...events.errors import InputError
from ...projections.analysis.arms import Metric
from ...projections.analysis.compare import compare_cohorts, compare_runs, refuse_lone
from ...projections.analysis.contest import Across
from ...projections.analysis.paired import Comparison
from ...projections.analysis.standings import Standings, standings_of
from ...projections.render.before_after import before_after_text
from ...projections.render.comparisons import tabulate_comparisons
from ...projections.render.summary import comparison_text
from .diagnosing import only_cohorts, read_before_after, run_names
from .reading import read_scores


class Compared(NamedTuple):
    """`metric` is the one that the run declared; of two runs, the later."""

    comparisons: Sequence[Comparison]
    metric: Metric
    text: str = ""


def read_comparison(
    run: Path,
    other: Path | None,
    cohorts: Collection[str] = (),
    across: Across | None = None,
    *,
    in_words: bool = False,
) -> Compared:
    """Naming `cohorts` leaves out the others, and so also Holm's correction for them."""
    _check_across(across)
    if other is None:
        scores = only_cohorts(read_scores(run), cohorts, run)
        if not in_words:
            return Compared(compare_cohorts(scores, across), scores.plan.settings.metric)
        standings = standings_of(scores, across)
        refuse_lone(standings.comparisons, across)
        return Compared(standings.comparisons, standings.metric, comparison_text(scores, standings))
    if across:
        raise InputError("--across compares within one run. Leave it out, or name only one run.")
    if not in_words:
        first, second = (only_cohorts(read_scores(each), cohorts, each) for each in (run, other))
        comparisons = compare_runs(first, second, run_names(run, other))
        return Compared(comparisons, second.plan.settings.metric)
    change = read_before_after(run, other, cohorts)
    text = f"{before_after_text(change)}\n{tabulate_comparisons(change.comparisons).for_terminal()}"
    return Compared(change.comparisons, change.after.scores.plan.settings.metric, text)


def read_comparisons(
    run: Path, other: Path | None, cohorts: Collection[str] = (), across: Across | None = None
) -> list[Comparison]:
    return list(read_comparison(run, other, cohorts, across).comparisons)


def read_standings(
    run: Path, cohorts: Collection[str] = (), across: Across | None = None
) -> Standings:
    _check_across(across)
    return standings_of(only_cohorts(read_scores(run), cohorts, run), across)


def _check_across(across: str | None) -> None:
    if across not in (None, "cohorts", "models"):
        raise InputError(f'`across` is "cohorts" or "models", not {across!r}.')
