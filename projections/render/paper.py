"""The standings for a paper, as Markdown or LaTeX, with a decimal place."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

from ..analysis.arms import METRIC_NAMES, RATES
from ..analysis.contest import Across
from ..analysis.standings import Ranking, Standing, Standings, standings_of
from ..folds.scores import Scores
from .facts import cautions
from .layout import MISSING, Table, money, whole
from .methods import methods_text
from .standings import position_heading
from .text import for_markdown, one_line
from .verdict import overall_verdict

_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # They could extend a row's `\\`.
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\`{}",
    '"': r"\texttt{\char34}",
}


def paper_text(
    scores: Scores, across: Across | None, form: Literal["markdown", "latex"], *, methods: bool
) -> str:
    standings = standings_of(scores, across)
    table = _table(standings, " ".join(_caption(scores, standings)))
    paragraphs = [methods_text(scores)] if methods else []
    if form == "latex":
        return "\n\n".join((_as_latex(table), *map(for_latex, paragraphs)))
    return "\n\n".join((table.as_markdown(), *map(for_markdown, paragraphs)))


def _table(standings: Standings, caption: str) -> Table:
    rows = [_cells(row, each, standings) for each in standings.rankings for row in each.rows]
    # A column that has no figure at all is left out.
    header = [heading for heading in rows[0] if any(row[heading] != MISSING for row in rows)]
    names = 1 + (len(standings.rankings) > 1)
    figures = range(names, len(header) - (position_heading(standings) in header))
    cells = [[row[heading] for heading in header] for row in rows]
    return Table("", header, cells, caption, figures)


def _cells(row: Standing, ranking: Ranking, standings: Standings) -> dict[str, str]:
    cells: dict[str, str] = {}
    if len(standings.rankings) > 1:
        cells["model" if standings.across == "cohorts" else "cohort"] = ranking.group or "(all)"
    interval = MISSING if row.low is None else f"{_tenths(row.low)} to {_tenths(row.high)}"
    cells |= {
        standings.across.removesuffix("s"): row.name,
        "tasks": whole(row.tasks),
        f"{METRIC_NAMES[standings.metric]} (%)": _tenths(row.rate),
        "95% interval": interval,
    }
    cells |= {f"{METRIC_NAMES[metric]} (%)": _tenths(row.rates[metric]) for metric in RATES}
    cells["tokens per green"] = whole(row.per_green(row.tokens))
    cells[f"cost ({standings.currency})" if standings.currency else "cost"] = money(row.cost)
    cells[position_heading(standings)] = row.position if len(ranking.rows) > 1 else MISSING
    return cells


def _tenths(rate: float | None) -> str:
    return MISSING if rate is None else f"{100 * rate:.1f}"


def _caption(scores: Scores, standings: Standings) -> Iterator[str]:
    if standings.comparisons:
        yield overall_verdict(standings).claim
    yield f"Rates are means over tasks; the interval is that of {METRIC_NAMES[standings.metric]}."
    if any(row.position == "undecided" for each in standings.rankings for row in each.rows):
        reference = "baseline" if standings.baseline else "leader"
        yield f"What is undecided cannot be told from the {reference}."
    yield from cautions(scores)


def for_latex(text: str) -> str:
    """LaTeX would join a run of hyphens into a dash, so they are kept apart."""
    return re.sub("-(?=-)", "-{}", one_line(text).translate(str.maketrans(_LATEX)))


def _as_latex(table: Table) -> str:
    """It needs no package, and takes its rules from booktabs where that is loaded."""
    body: list[str] = []
    has_groups = table.figures.start > 1
    for previous, row in pairwise((table.rows[0], *table.rows)):
        if has_groups and previous[0] != row[0]:
            body.append(r"\midrule")
        body.append(" & ".join(map(for_latex, row)) + r" \\")
    columns = ["r" if n in table.figures else "l" for n in range(len(table.header))]
    return "\n".join(
        (
            r"\begin{table}",
            r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
            *(rf"\providecommand{{\{rule}rule}}{{\hline}}" for rule in ("top", "mid", "bottom")),
            rf"\caption{{{for_latex(table.note)}}}",
            rf"\begin{{tabular}}{{{''.join(columns)}}}",
            r"\toprule",
            " & ".join(map(_stacked, table.header, columns)) + r" \\",
            r"\midrule",
            *body,
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table}",
        )
    )


def _stacked(heading: str, side: str) -> str:
    """A word to a line, which keeps the table within a page."""
    words = r"\\".join(map(for_latex, heading.split()))
    return rf"\shortstack[{side}]{{{words}}}" if " " in heading else words
