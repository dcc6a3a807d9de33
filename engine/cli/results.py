"""The commands that read a run. None executes anything or opens a connection."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ...events.errors import InputError
from . import options
from .options import PATH

if TYPE_CHECKING:
    from ...events.plan import Key
    from ...projections.folds.scores import Scores

_CHOICES_SHOWN = 20


@click.command()
@options.run_folder
@click.option("--out", type=PATH, help="Write here, not into the run's folder.")
@click.option("--max-turns", type=int, help="Score as if this had been the limit; needs --out.")
@click.option("--artifacts", is_flag=True, help="Rebuild the per-turn files too.")
def replay(run: Path, out: Path | None, max_turns: int | None, artifacts: bool) -> None:
    """Recompute scores, summary and status from the log."""
    from filecmp import cmp

    from ...events.log import LOG_NAME, log_path
    from ..runs.reading import rebuild

    folder = log_path(run).parent
    other = (out or folder) / LOG_NAME
    if other.exists() and not cmp(other, log_path(run)):
        raise InputError(f"{other.parent} holds another run's log. Name a new folder with --out.")
    if max_turns is not None and (out is None or out.resolve() == folder.resolve()):
        raise InputError("--max-turns would replace the run's own scores. Name another --out DIR.")
    rebuild(run, out or folder, max_turns=max_turns, artifacts=artifacts)
    print(out or folder)


@click.command()
@options.run_folder
def status(run: Path) -> None:
    """Say how far a run is, also while it runs."""
    from ...events.log import log_path
    from ...events.writer import is_being_written
    from ...projections.folds.replay import Replay
    from ...projections.render.status import status_text

    running = is_being_written(log_path(run))
    options.show(status_text(Replay(run).finish().scores, running))


@click.command()
@options.run_folder
@click.argument("names", nargs=-1, metavar="[COHORT] [TASK]")
@click.option("--cohort")
@click.option("--task")
@click.option("--model")
@click.option("--sample", type=int)
def show(run: Path, names: tuple[str, ...], **wanted: Any) -> None:
    """Print one conversation. Name as much as it takes to leave only one."""
    from ...projections.folds.replay import Replay
    from ...projections.render.show import conversation_text

    log = Replay(run)
    scores = log.state.scores
    keys = _matching(scores, names, wanted)
    found = [turns for key, turns in log.conversations() if keys == [key]]
    if len(keys) != 1:
        raise InputError(_choices(scores, keys))
    turns = found[0] if found else []
    options.show(conversation_text(scores.plan, keys[0], turns, scores.rows[keys[0]]))


@click.command()
@options.run_folder
@click.option("--by", type=click.Choice(["conversation", "turn"]), default="conversation")
@click.option("--format", "form", type=click.Choice(["csv", "jsonl"]), help="[csv, or by --out]")
@click.option("--out", type=PATH, help="The file to write [stdout].")
def export(run: Path, by: str, form: Any, out: Path | None) -> None:
    """Write a tidy table, with a row for each conversation or turn."""
    from ...projections.folds.replay import Replay
    from ...projections.render.export import conversation_rows, turn_rows, write_rows
    from ...projections.render.outputs import replacing
    from ..runs.reading import read_scores, refuse_to_replace_a_log

    refuse_to_replace_a_log(out)
    rows = turn_rows(Replay(run)) if by == "turn" else conversation_rows(read_scores(run))
    with replacing(out) if out else nullcontext(sys.stdout) as file:
        write_rows(rows, form or ("jsonl" if out and out.suffix == ".jsonl" else "csv"), file)


def _matching(scores: "Scores", names: tuple[str, ...], wanted: dict[str, Any]) -> list["Key"]:
    given = {field: value for field, value in wanted.items() if value is not None}
    return [
        key
        for key in scores.rows
        if all(getattr(key, field) == value for field, value in given.items())
        and all(name in (key.cohort, key.task, key.name) for name in names)
    ]


def _choices(scores: "Scores", keys: list["Key"]) -> str:
    problem = f"{len(keys)} conversations match" if keys else "no conversation matches"
    listed = [f"{key.name}  {scores.rows[key].status}" for key in keys or scores.rows]
    more = ["..."] if len(listed) > _CHOICES_SHOWN else []
    mend = "Give one of these names, or use --cohort, --task, --model and --sample:"
    return "\n  ".join((f"{problem}. {mend}", *listed[:_CHOICES_SHOWN], *more))


COMMANDS = (replay, status, show, export)
