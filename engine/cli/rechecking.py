"""The commands that build on a run's programs: recheck and harvest."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import click

from . import options
from .options import PATH, say, show

if TYPE_CHECKING:
    from ..checks.checkers import CheckOptions


@click.command()
@options.run_folder
@click.argument("experiment", type=PATH, required=False)
@click.option(
    "--fail-on",
    type=click.Choice(("any", "regressions")),
    default="any",
    help="Which moved verdicts give exit status 1 [any].",
)
@click.option("--same-programs", is_flag=True, help="Do not choose each reply's program anew.")
@click.option("--here", type=PATH, metavar="FOLDER", help="Where the experiment's folder now is.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@options.where
def recheck(
    run: Path,
    experiment: Path | None,
    fail_on: str,
    same_programs: bool,
    here: Path | None,
    as_json: bool,
    **flags: Any,
) -> int:
    """Take a run's replies through today's toolchain and cases; exit 1 if a verdict moved."""
    import json

    from ...projections.render.rechecked import rechecked_json, rechecked_text
    from ..runs.recheck import recheck_run

    where = cast("CheckOptions", flags)
    result = recheck_run(run, experiment, where, here=here, same_programs=same_programs)
    say(result.toolchains)
    show(json.dumps(rechecked_json(result)) if as_json else rechecked_text(result))
    failures = result.moved if fail_on == "any" else result.regressions
    return 1 if failures or result.unmeasured else 0


@click.command()
@options.run_folder
@click.option("--out", type=PATH, required=True, help="The JSONL file of tasks to write.")
@click.option("--per-task", type=click.IntRange(1), default=1, help="Failures of each task [1].")
def harvest(run: Path, out: Path, per_task: int) -> None:
    """Make tasks whose first attempts are a run's failures, for a repair trial."""
    from ..runs.harvesting import harvest_run

    count = harvest_run(run, out, per_task)
    show(f"Wrote {count} tasks to {out}. Name it as `tasks` in an experiment file.")


COMMANDS = (recheck, harvest)
