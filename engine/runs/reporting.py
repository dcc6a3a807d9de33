"""Reading a run into its HTML report."""

from pathlib import Path

from ...projections.folds.replay import Replay
from ...projections.render.outputs import replacing
from .reading import refuse_to_replace_a_log


def write_html_report(run: Path, out: Path | None = None) -> Path:
    from ...projections.report.page import write_report

    refuse_to_replace_a_log(out)
    replay = Replay(run)
    scores = replay.finish().scores
    path = out or replay.path.with_name("report.html")
    with replacing(path) as file:
        # No further than the scores, in case the run is still growing.
        write_report(scores, Replay(run, last=replay.end.seq).conversations(), file)
    return path
