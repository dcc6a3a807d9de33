"""The Python API. Faults of input raise `InputError`; a sweep that stops early returns."""

from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from ..events.dialogue import Turn
from ..events.errors import HarnessError, InputError
from ..events.plan import Key
from ..events.types import Event
from ..projections.analysis.before_after import BeforeAfter
from ..projections.analysis.contest import Across
from ..projections.analysis.diagnostics import Diagnostic
from ..projections.analysis.paired import Comparison
from ..projections.analysis.rechecked import Rechecked
from ..projections.analysis.standings import Standings
from ..projections.folds.replay import Replay
from ..projections.folds.scores import Score, Scores
from ..projections.render.verdict import Conclusion, overall_verdict
from .checks.checkers import CheckOptions
from .inputs import importing
from .inputs.changes import Resumption
from .inputs.experiment import Overrides, load_experiment
from .inputs.shape import Place, fields_of, refuse_unknown
from .runs.comparing import read_comparisons, read_standings
from .runs.diagnosing import read_before_after, read_diagnostics
from .runs.reading import read_scores
from .runs.recheck import recheck_run
from .runs.reporting import write_charts, write_html_report
from .runs.resuming import resume_run
from .runs.starting import start_run
from .runs.sweeping import Run

__all__ = [
    "Comparison",
    "HarnessError",
    "InputError",
    "Run",
    "Score",
    "Scores",
    "Standings",
    "before_after",
    "charts",
    "compare",
    "conversations",
    "diagnostics",
    "events",
    "import_benchmark",
    "recheck",
    "report",
    "resume",
    "run",
    "scores",
    "standings",
    "verdict",
]

Location = str | PathLike[str]


def run(
    experiment: Location,
    *,
    out: Location = "runs",
    reuse: Sequence[Location] = (),
    cluster: str | None = None,
    confined: bool = True,
    **overrides: Unpack[Overrides],
) -> Run:
    """Sweep an experiment file. The keywords are the flags of `xmodel-harness run`."""
    _refuse_misuse({**overrides, "reuse": reuse}, {*Overrides.__annotations__, "reuse"})
    loaded = load_experiment(Path(experiment), overrides)
    where: CheckOptions = {"cluster": cluster, "confined": confined}
    return _unless_interrupted(start_run(loaded, Path(out), list(map(Path, reuse)), where))


def resume(
    run: Location,
    *,
    cluster: str | None = None,
    confined: bool = True,
    **changes: Unpack[Resumption],
) -> Run:
    """Go on from a run's log. The keywords are the flags of `xmodel-harness resume`."""
    _refuse_misuse(dict(changes), set(Resumption.__annotations__))
    where: CheckOptions = {"cluster": cluster, "confined": confined}
    return _unless_interrupted(resume_run(Path(run), changes, where))


def events(run: Location) -> Iterator[Event]:
    """Every event, checked for damage and order, one at a time."""
    return iter(Replay(Path(run)))


def conversations(run: Location) -> Iterator[tuple[Key, list[Turn]]]:
    """Every conversation that has a reply, one at a time."""
    return Replay(Path(run)).conversations()


def scores(run: Location, *, max_turns: int | None = None) -> Scores:
    """A row for each planned conversation; with `max_turns`, as if that had been the limit."""
    return read_scores(Path(run), max_turns)


def standings(run: Location, *, across: Across | None = None) -> Standings:
    """The cohorts in order for each model; with `across="models"`, the models for each cohort."""
    return read_standings(Path(run), across=across)


def verdict(run: Location, *, across: Across | None = None) -> Conclusion:
    """The run's one verdict, in words."""
    return overall_verdict(standings(run, across=across))


def compare(
    run: Location, other: Location | None = None, *, across: Across | None = None
) -> list[Comparison]:
    """The cohorts of one run in pairs, or like with like across two."""
    return read_comparisons(Path(run), Path(other) if other else None, across=across)


def recheck(
    run: Location,
    experiment: Location | None = None,
    *,
    here: Location | None = None,
    same_programs: bool = False,
    cluster: str | None = None,
    confined: bool = True,
) -> Rechecked:
    """Take the run's replies through today's rule and tools. No model is called."""
    where: CheckOptions = {"cluster": cluster, "confined": confined}
    today, folder = (Path(path) if path else None for path in (experiment, here))
    return recheck_run(Path(run), today, where, here=folder, same_programs=same_programs)


def before_after(run: Location, other: Location) -> BeforeAfter:
    """What differed between two runs, and which tasks and diagnostics moved."""
    return read_before_after(Path(run), Path(other))


def diagnostics(run: Location) -> list[Diagnostic]:
    """The run's diagnostics, compiler crashes first, each with its smallest program."""
    return read_diagnostics(Path(run))


def import_benchmark(
    sources: Sequence[Location], out: Location, **fields: Any
) -> importing.Imported:
    """Write published tasks as an experiment. The keywords are the flags of `import`."""
    _refuse_misuse({**fields, "sources": sources}, {*fields_of(importing.FieldNames), "sources"})
    return importing.import_benchmark(
        list(map(Path, sources)), Path(out), importing.FieldNames(**fields)
    )


def report(run: Location, out: Location | None = None, *, other: Location | None = None) -> Path:
    """Write report.html, and return its path. With `other`, the page compares the two runs."""
    return write_html_report(Path(run), Path(out) if out else None, Path(other) if other else None)


def charts(run: Location, out: Location) -> list[Path]:
    """Write each chart as an SVG file in the folder `out`, and return their paths."""
    return write_charts(Path(run), Path(out))


def _refuse_misuse(keywords: dict[str, object], known: set[str]) -> None:
    refuse_unknown(keywords, known, Place("the call"))
    for name in ("models", "cohorts", "tasks", "reuse", "sources", "languages", "label_fields"):
        if isinstance(keywords.get(name), str | PathLike):
            raise InputError(f"`{name}` must be a list. Put it in brackets.")


def _unless_interrupted(result: Run) -> Run:
    """Ctrl-C has saved the run; it must still stop the caller's own loop."""
    if result.stop.cause == "interrupted":
        raise KeyboardInterrupt(f"resume {result.folder} to go on")
    return result
