"""Reading a run. Nothing here executes anything or opens a connection."""

from pathlib import Path

from ...events.errors import InputError
from ...events.log import OPENING
from ...projections.folds.replay import Replay
from ...projections.folds.scores import Scores
from ...projections.render.outputs import write_outputs
from ...projections.render.turn_files import write_turns


def read_scores(run: Path, max_turns: int | None = None) -> Scores:
    """A lower `max_turns` scores the run as if that had been the limit."""
    replay = Replay(run, max_turns=max_turns)
    limit = replay.state.plan.settings.max_turns
    if max_turns is not None and not 1 <= max_turns <= limit:
        raise InputError(
            f"--max-turns must be from 1 to the run's own {limit}. For more turns, start a new "
            "run with --reuse."
        )
    return replay.finish().scores


def rebuild(run: Path, out: Path, *, max_turns: int | None = None, artifacts: bool) -> None:
    """Write the run's outputs anew. A damaged log is refused before anything changes."""
    scores = read_scores(run, max_turns)
    out.mkdir(parents=True, exist_ok=True)
    write_outputs(out, scores)
    if artifacts:
        rebuild_artifacts(Replay(run, max_turns=max_turns), out)


def rebuild_artifacts(replay: Replay, out: Path) -> None:
    for key, turns in replay.conversations():
        write_turns(out, replay.state.plan, key, turns)


def refuse_to_replace_a_log(out: Path | None) -> None:
    if out and out.is_file():
        with out.open("rb") as file:
            if file.read(len(OPENING)) == OPENING:
                raise InputError(f"--out {out} is a run's log. Choose another file.")
