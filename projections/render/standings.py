"""The standings as tables, and with their verdict for the terminal."""

from collections.abc import Iterator

from ..analysis.arms import METRIC_NAMES, RATES
from ..analysis.standings import Position, Ranking, Standing, Standings
from .layout import Table, counted, money, paragraph, percent, percent_between, whole
from .text import one_line
from .verdict import overall_verdict

_POSITIONS: dict[Position, str] = {"undecided": "cannot be told apart"}


def standings_text(standings: Standings) -> str:
    verdict = overall_verdict(standings)
    tables = [f"{one_line(each.title)}\n{each.as_text()}" for each in standings_tables(standings)]
    return "\n\n".join((paragraph(f"{verdict.claim} {verdict.reasons}"), *tables))


def standings_tables(standings: Standings) -> Iterator[Table]:
    """The overall ranking, and then each model's if there are several."""
    for ranking in standings.rankings:
        rows = [_cells(row, standings) for row in ranking.rows]
        header = list(rows[0])
        yield Table(
            _title(ranking, standings),
            header,
            [list(cells.values()) for cells in rows],
            figures=range(2, len(header) - (len(standings.overall.rows) > 1)),
        )


def _title(ranking: Ranking, standings: Standings) -> str:
    if len(standings.by_group) == 1:
        return "Standings"
    group = "model" if standings.across == "cohorts" else "cohort"
    if ranking.group is None:
        return f"Standings across {counted(len(standings.by_group), group)}"
    return f"Standings {'with' if group == 'model' else 'in'} {ranking.group}"


def position_heading(standings: Standings) -> str:
    return "against the baseline" if standings.baseline else "against the leader"


def _cells(row: Standing, standings: Standings) -> dict[str, str]:
    """By heading. A column that no row has a figure for is left out."""
    everyone = [each for ranking in standings.by_group for each in ranking.rows]
    cells = {
        "rank": str(row.rank),
        standings.across.removesuffix("s"): row.name,
        METRIC_NAMES[standings.metric]: percent_between(row.rate, row.low, row.high),
    }
    for metric in RATES:
        if metric != standings.metric and any(each.rates[metric] is not None for each in everyone):
            cells[METRIC_NAMES[metric]] = percent(row.rates[metric])
    if len({each.tasks for each in everyone}) > 1:
        cells["tasks"] = whole(row.tasks)
    if row.tokens is not None:
        cells["tokens/green"] = whole(row.per_green(row.tokens))
    if any(each.cost is not None for each in everyone):
        cells["cost"] = money(row.cost, standings.currency)
    if len(standings.overall.rows) > 1:
        cells[position_heading(standings)] = _POSITIONS.get(row.position, row.position)
    return cells
