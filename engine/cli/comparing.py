"""The commands that compare cohorts, models or runs. They only read logs."""

import json
from pathlib import Path
from typing import Any

import click

from ...events.errors import InputError
from . import options
from .options import PATH, say

_GATE_STATUS = {"no worse": 0, "worse": 1, "inconclusive": 3}

_what_is_compared = options.together(
    click.option("--cohort", "cohorts", metavar="NAME", multiple=True, help="Only these cohorts."),
    click.option(
        "--across",
        type=click.Choice(["cohorts", "models"]),
        help="What to rank [cohorts; with only one, models].",
    ),
)


@click.command()
@options.run_folder
@click.argument("other", type=PATH, required=False, metavar="[RUN_B]")
@_what_is_compared
@click.option("--json", "as_json", is_flag=True, help="Print a list of objects.")
@click.option(
    "--gate",
    "metric",
    type=click.Choice(["green", "first_attempt", "by_turn", "repair", "tokens"]),
    help="Exit 0 if b is no worse than a, 1 if it is worse, 3 if that is inconclusive.",
)
@click.option("--margin", type=float, help="The loss that a gate tolerates, such as 0.05.")
def compare(
    run: Path,
    other: Path | None,
    cohorts: tuple[str, ...],
    across: Any,
    as_json: bool,
    metric: Any,
    margin: float | None,
) -> int:
    """Rank the cohorts or models of one run, or pair like with like across two."""
    from attrs import asdict

    from ...projections.analysis.compare import gate
    from ...projections.render.comparisons import gate_text
    from ..runs.comparing import read_comparison

    if metric and margin is None:
        raise InputError("--gate needs the loss that it tolerates. Add --margin, such as 0.05.")
    if margin is not None and not 0 <= margin < (float("inf") if metric == "tokens" else 1):
        raise InputError("--margin is a fraction from 0 to below 1 (or, for tokens, a count).")
    found = read_comparison(run, other, cohorts, across, in_words=not as_json)
    if as_json:
        print(json.dumps([asdict(each) for each in found.comparisons], indent=2))
    else:
        options.show(found.text)
    if margin is None:
        return 0
    metric = metric or found.metric
    (say if as_json else options.show)(gate_text(found.comparisons, metric, margin))
    return _GATE_STATUS[gate(found.comparisons, metric, margin)]


@click.command()
@options.run_folder
@_what_is_compared
@click.option(
    "--format",
    "form",
    type=click.Choice(["markdown", "latex"]),
    default="markdown",
    help="[markdown]",
)
@click.option("--methods", is_flag=True, help="Add a paragraph on how the run was made.")
def table(run: Path, cohorts: tuple[str, ...], across: Any, form: Any, methods: bool) -> None:
    """Print the standings as a table for a paper."""
    from ...projections.render.paper import paper_text
    from ..runs.diagnosing import only_cohorts
    from ..runs.reading import read_scores

    scores = only_cohorts(read_scores(run), cohorts, run)
    options.show(paper_text(scores, across, form, methods=methods))


COMMANDS = (compare, table)
