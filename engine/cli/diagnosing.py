"""The command that ranks a run's diagnostics. It only reads the log."""

import json
from pathlib import Path

import click

from . import options


@click.command()
@options.run_folder
@click.option("--cohort", "cohorts", metavar="NAME", multiple=True, help="Only these cohorts.")
@click.option(
    "--top", type=click.IntRange(0), default=10, help="How many to show besides crashes [10]."
)
@click.option("--json", "as_json", is_flag=True, help="Print them all, as a list of objects.")
def diagnostics(run: Path, cohorts: tuple[str, ...], top: int, as_json: bool) -> None:
    """Rank the diagnostics that blocked the models, compiler crashes first."""
    from ...projections.render.diagnostics import diagnostic_record, diagnostics_text
    from ...projections.render.facts import SCRIPTED
    from ..runs.diagnosing import read_diagnosed

    scores, found = read_diagnosed(run, cohorts)
    if scores.plan.mock is not None:
        options.say(SCRIPTED)
    if as_json:
        print(json.dumps([diagnostic_record(each) for each in found.ranked()], indent=2))
    else:
        options.show(diagnostics_text(found.ranked(), top))


COMMANDS = (diagnostics,)
