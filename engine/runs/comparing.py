"""Reading runs in order to compare them."""

from collections.abc import Collection
from pathlib import Path

from ...events.errors import InputError
from ...events.log import log_path
from ...projections.analysis.compare import compare_cohorts, compare_runs
from ...projections.analysis.contest import Across
from ...projections.analysis.paired import Comparison
from ...projections.analysis.standings import Standings, standings_of
from ...projections.folds.scores import Scores
from .reading import read_scores


def read_comparisons(
    run: Path, other: Path | None, cohorts: Collection[str] = (), across: Across | None = None
) -> list[Comparison]:
    """Naming `cohorts` leaves out the others, and so also Holm's correction for them."""
    refuse_across(across, other)
    first = only_cohorts(read_scores(run), cohorts, run)
    if other is None:
        return compare_cohorts(first, across)
    second = only_cohorts(read_scores(other), cohorts, other)
    return compare_runs(first, second, run_names(run, other))


def read_standings(
    run: Path, cohorts: Collection[str] = (), across: Across | None = None
) -> Standings:
    refuse_across(across, None)
    return standings_of(only_cohorts(read_scores(run), cohorts, run), across)


def refuse_across(across: str | None, other: Path | None) -> None:
    if across not in (None, "cohorts", "models"):
        raise InputError(f'across is "cohorts" or "models", not {across!r}.')
    if across and other:
        raise InputError("--across compares within one run. Leave it out, or name only one run.")


def only_cohorts(scores: Scores, cohorts: Collection[str], run: Path) -> Scores:
    """All of them, if none is named."""
    if unknown := set(cohorts) - scores.plan.cohorts.keys():
        raise InputError(f"--cohort {min(unknown)}: {run} has {', '.join(scores.plan.cohorts)}.")
    return scores.only(cohorts) if cohorts else scores


def run_names(run: Path, other: Path) -> tuple[str, str]:
    """Their folders' names, unless those are the same."""
    first, second = (log_path(each).absolute().parent.name for each in (run, other))
    return (first, second) if first != second else (str(run), str(other))
