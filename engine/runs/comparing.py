"""Reading runs in order to compare them."""

from collections.abc import Collection
from pathlib import Path

from ...events.errors import InputError
from ...events.log import log_path
from ...projections.analysis.compare import Comparison, compare_cohorts, compare_runs
from ...projections.folds.scores import Scores
from .reading import read_scores


def read_comparisons(
    run: Path, other: Path | None, cohorts: Collection[str] = ()
) -> list[Comparison]:
    """Naming `cohorts` leaves out the others, and so also the correction for them."""

    def scores_of(each: Path) -> Scores:
        scores = read_scores(each)
        if unknown := set(cohorts) - scores.plan.cohorts.keys():
            raise InputError(
                f"--cohort {min(unknown)}: {each} has {', '.join(scores.plan.cohorts)}."
            )
        return scores.only(cohorts) if cohorts else scores

    if other is None:
        return compare_cohorts(scores_of(run))
    first, second = (log_path(each).absolute().parent.name for each in (run, other))
    names = (first, second) if first != second else (str(run), str(other))
    return compare_runs(scores_of(run), scores_of(other), names)
