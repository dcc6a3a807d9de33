"""The commands that build on a run's programs: recheck and harvest."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import click

from ...events.errors import InputError
from . import options
from .options import PATH, show

if TYPE_CHECKING:
    from ..checks.checkers import CheckOptions


@click.command()
@options.run_folder
@click.argument("experiment", type=PATH, required=False)
@options.where
def recheck(run: Path, experiment: Path | None, **flags: Any) -> int:
    """Take a run's programs through today's toolchain and cases; exit 1 if a verdict moved."""
    from ..inputs.experiment import load_experiment
    from ..runs import recheck as again

    today = load_experiment(experiment, {}) if experiment else None
    result = again.recheck(run, today, cast("CheckOptions", flags))
    for moves, arrow in ((result.moved, "->"), (result.unmeasured, "-> not measured:")):
        for move in moves:
            show(f"{move.conversation.name} turn {move.turn}: {move.before} {arrow} {move.now}")
    skipped = f" {result.skipped} are not in that experiment." if result.skipped else ""
    show(f"{len(result.moved)} of {result.checked} verdicts moved.{skipped}")
    return 1 if result.moved or result.unmeasured else 0


@click.command()
@options.run_folder
@click.option("--out", type=PATH, required=True, help="The JSONL file of tasks to write.")
@click.option("--per-task", type=click.IntRange(1), default=1, help="Failures of each task [1].")
def harvest(run: Path, out: Path, per_task: int) -> None:
    """Make tasks whose first attempts are a run's failures, for a repair trial."""
    import orjson

    from ...events.codec import converter
    from ...projections.folds.replay import Replay
    from ...projections.render.repair_tasks import repair_tasks

    replay = Replay(run)
    tasks = list(repair_tasks(replay.state.plan, replay.conversations(), per_task))
    if not tasks:
        raise InputError(f"{run} holds no failed program to make a task from.")
    if out.exists():
        raise InputError(f"{out} already exists, and harvest never overwrites. Name a new file.")
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_bytes(b"".join(orjson.dumps(converter.unstructure(task)) + b"\n" for task in tasks))
    show(f"Wrote {len(tasks)} tasks to {out}. Name it as `tasks` in an experiment file.")


COMMANDS = (recheck, harvest)
