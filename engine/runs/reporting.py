"""Reading runs into their HTML report, and into charts."""

import shlex
from functools import partial
from pathlib import Path

from ...events.errors import InputError
from ...events.log import log_path
from ...projections.folds.replay import Replay
from ...projections.folds.scores import Score, Scores
from ...projections.render.facts import cause_of
from ...projections.render.outputs import replacing
from ..models.interface import LASTING_CAUSES, NOT_IMPORTED
from ..paths import portable
from .diagnosing import run_names
from .reading import read_scores, refuse_to_replace_a_log

# No suffix at all is for a pipe or a device.
_SUFFIXES = (".html", ".htm", "")


def write_html_report(run: Path, out: Path | None = None, other: Path | None = None) -> Path:
    """With `other`, the page compares the two runs, and by default goes in that one's folder."""
    from ...projections.report.comparison import write_comparison
    from ...projections.report.conversations import Conversations
    from ...projections.report.page import write_report

    def read(each: Path, side: str = "") -> Conversations:
        return Conversations(Replay(each), partial(finishing_command, log_path(each).parent), side)

    if out:
        _check_out(out)
    if other is None:
        path, write = log_path(run).with_name("report.html"), partial(write_report, read(run))
    else:
        path = log_path(other).with_name("comparison.html")
        write = partial(write_comparison, read(run, "A"), read(other, "B"), run_names(run, other))
    with replacing(out or path) as file:
        write(file)
    return out or path


def write_charts(run: Path, folder: Path) -> list[Path]:
    from ...projections.report.charts import chart_files

    if folder.exists() and not folder.is_dir():
        raise InputError(f"--charts {folder} is a file. Name a folder.")
    files = {folder / name: text for name, text in chart_files(read_scores(run))}
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in files.items():
        with replacing(path) as file:
            file.write(text)
    return list(files)


def finishing_command(folder: Path, scores: Scores, row: Score) -> str:
    """The command that takes up an unmeasured conversation. Empty if none would."""
    if row.cause == NOT_IMPORTED:
        return ""
    words = ["xmodel-harness resume", _for_a_shell(folder)]
    if scores.protections and not scores.protections[-1]:
        words.append("--no-confinement")
    if row.status == "skipped":
        words.append("--to-end")
    elif row.cause in LASTING_CAUSES:
        words.append("--retry-all")
    elif row.status == "budget_abort" or cause_of(row, scores) == "budget":
        tokens, cost = scores.plan.settings.token_budget, scores.plan.settings.cost_budget
        if cost is None:
            words.append(f"--token-budget N  # more than {tokens}")
        else:
            words.append(f"--token-budget N --cost-budget X  # now {tokens} and {cost:g}")
    return " ".join(words)


def _for_a_shell(folder: Path) -> str:
    """Reports get published, so the home folder is `~`, which must stay outside any quotes."""
    path = portable(folder) if folder.is_absolute() else str(folder)
    if folder.is_absolute() and path.startswith("~/"):
        return "~/" + shlex.quote(path.removeprefix("~/"))
    return shlex.quote(path)


def _check_out(out: Path) -> None:
    refuse_to_replace_a_log(out)
    if out.suffix.lower() not in _SUFFIXES:
        raise InputError(
            f"--out {out}: the report is HTML, so its name must end in .html. For a PDF, print "
            "it from a browser; for charts as SVG files, add --charts DIR."
        )
    if not out.parent.is_dir():
        raise InputError(f"--out {out}: there is no folder {out.parent}. Make it first.")
