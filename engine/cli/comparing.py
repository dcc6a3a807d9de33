"""The commands that compare cohorts, models or runs. They only read logs."""

import json
from pathlib import Path
from typing import Any

import click

from ...events.errors import InputError
from . import options
from .options import PATH, say

_GATE_STATUS = {"no worse": 0, "worse": 1, "inconclusive": 3}


@click.command()
@options.run_folder
@click.argument("other", type=PATH, required=False, metavar="[RUN_B]")
@click.option("--cohort", "cohorts", metavar="NAME", multiple=True, help="Only these cohorts.")
@click.option("--json", "as_json", is_flag=True, help="Print a list of objects.")
@click.option(
    "--gate",
    "metric",
    type=click.Choice(["green", "first_attempt", "repair", "tokens"]),
    help="Exit 0 if b is no worse than a, 1 if it is worse, 3 if that is inconclusive.",
)
@click.option("--margin", type=float, help="The loss that a gate tolerates, such as 0.05.")
def compare(
    run: Path,
    other: Path | None,
    cohorts: tuple[str, ...],
    as_json: bool,
    metric: Any,
    margin: float | None,
) -> int:
    """Pair the cohorts of one run, or like with like across two."""
    from attrs import asdict

    from ...projections.analysis.compare import gate
    from ...projections.render.comparisons import comparison_table
    from ..runs.comparing import read_comparisons

    if metric and margin is None:
        raise InputError("--gate needs the loss that it tolerates. Add --margin, such as 0.05.")
    if margin is not None and not 0 <= margin < (float("inf") if metric == "tokens" else 1):
        raise InputError("--margin is a fraction from 0 to below 1 (or, for tokens, a count).")
    comparisons = read_comparisons(run, other, cohorts)
    if as_json:
        print(json.dumps([asdict(each) for each in comparisons], indent=2))
    else:
        options.show(comparison_table(comparisons))
    if margin is None:
        return 0
    outcome = gate(comparisons, metric or "green", margin)
    (say if as_json else options.show)(f"gate on {metric or 'green'}, margin {margin:g}: {outcome}")
    return _GATE_STATUS[outcome]


COMMANDS = (compare,)
