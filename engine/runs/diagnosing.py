"""Reading runs together with their diagnostics."""

from collections.abc import Collection
from pathlib import Path

from ...events.errors import InputError
from ...events.log import log_path
from ...projections.analysis.before_after import BeforeAfter, Diagnosed, before_after
from ...projections.analysis.diagnostics import Diagnostic, Diagnostics
from ...projections.folds.replay import Replay
from ...projections.folds.scores import Scores


def read_diagnosed(run: Path, cohorts: Collection[str] = ()) -> Diagnosed:
    """In one pass over the log. Naming `cohorts` leaves out the others."""
    replay = Replay(run)
    diagnostics = Diagnostics(replay.state.plan)
    for key, turns in replay.conversations():
        if not cohorts or key.cohort in cohorts:
            diagnostics.add(key, turns)
    return Diagnosed(only_cohorts(replay.state.scores, cohorts, run), diagnostics)


def read_diagnostics(run: Path, cohorts: Collection[str] = ()) -> list[Diagnostic]:
    return read_diagnosed(run, cohorts).diagnostics.ranked()


def read_before_after(run: Path, other: Path, cohorts: Collection[str] = ()) -> BeforeAfter:
    before, after = read_diagnosed(run, cohorts), read_diagnosed(other, cohorts)
    return before_after(before, after, run_names(run, other))


def only_cohorts(scores: Scores, cohorts: Collection[str], run: Path) -> Scores:
    if unknown := set(cohorts) - scores.plan.cohorts.keys():
        raise InputError(f"--cohort {min(unknown)}: {run} has {', '.join(scores.plan.cohorts)}.")
    return scores.only(cohorts) if cohorts else scores


def run_names(run: Path, other: Path) -> tuple[str, str]:
    """The names of their folders, unless those are the same."""
    first, second = (log_path(each).absolute().parent.name for each in (run, other))
    return (first, second) if first != second else (str(run), str(other))
