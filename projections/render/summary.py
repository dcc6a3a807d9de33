"""summary.md, and its first lines for the terminal."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from ..analysis.arms import Arm, arms_of
from ..analysis.standings import Standings, standings_of
from ..folds.scores import Score, Scores
from .ablation import ablation_tables
from .comparisons import tabulate_comparisons
from .costs import spending_text
from .facts import cautions, facts
from .figures import figures, pass_at_k_tables
from .layout import MISSING, paragraph
from .methods import methods_text
from .standings import standings_tables, standings_text
from .text import for_markdown, one_line
from .verdict import Conclusion, overall_verdict, verdicts


def summary_md(
    scores: Scores, arms: Sequence[Arm] | None = None, standings: Standings | None = None
) -> str:
    """Pass the `arms` and `standings` of these scores if they are at hand."""
    arms = arms or arms_of(scores)
    standings = standings or standings_of(scores, arms=arms)
    blocks = [
        "# Summary",
        *(f"> **{for_markdown(caution)}**" for caution in cautions(scores)),
        "## Verdict",
        _in_markdown(overall_verdict(standings)),
        *(table.as_markdown() for table in standings_tables(standings)),
    ]
    pairs = verdicts(standings.comparisons, standings.metric, standings.margin)
    if len(pairs) > 1:
        blocks += ["## Pair by pair", *map(_in_markdown, pairs)]
    blocks += (table.as_markdown() for table in figures(scores, arms, standings.comparisons))
    for cohort in scores.plan.cohorts:
        rows = [row for row in scores.rows.values() if row.key.cohort == cohort]
        totals = _totals(rows, scores.plan.is_single)
        blocks += [f"## Cohort: {for_markdown(cohort)}", _bullets(totals)]
    blocks += ["## Methods", for_markdown(methods_text(scores)), "## Run", _bullets(facts(scores))]
    return "\n\n".join(blocks) + "\n"


def headline(scores: Scores, standings: Standings | None = None) -> str:
    """The verdict, the standings (pass them if they are at hand), the spending and the cautions."""
    standings = standings or standings_of(scores)
    remarks = filter(None, (spending_text(scores), *cautions(scores)))
    return "\n\n".join((_standings_and_tables(scores, standings), *map(paragraph, remarks))) + "\n"


def comparison_text(scores: Scores, standings: Standings) -> str:
    """What `compare` prints of one run: the standings, and then every pair."""
    pairs = tabulate_comparisons(standings.comparisons).for_terminal()
    return "\n\n".join(
        (*map(paragraph, cautions(scores)), _standings_and_tables(scores, standings), pairs)
    )


def _standings_and_tables(scores: Scores, standings: Standings) -> str:
    """With an ablation's table or, where nothing is compared, that of pass@k."""
    if standings.comparisons:
        tables = ablation_tables(scores.plan, standings.comparisons)
    else:
        tables = pass_at_k_tables(scores, arms_of(scores))
    texts = (f"{one_line(table.title)}\n{table.for_terminal()}" for table in tables)
    return "\n\n".join((standings_text(standings), *texts))


def _in_markdown(verdict: Conclusion) -> str:
    return f"**{for_markdown(verdict.claim)}** {for_markdown(verdict.reasons)}"


def _bullets(items: Iterable[tuple[str, object]]) -> str:
    return "\n".join(f"- {name}: {for_markdown(str(value))}" for name, value in items)


def _totals(rows: Sequence[Score], is_single: bool) -> Iterator[tuple[str, object]]:
    """Scripts read these names and formats. They count the rows of scores.csv."""
    turns = [row.turns for row in rows if row.green]
    classes = Counter(error_class for row in rows for error_class in set(row.failures))
    count, commonest = max(((count, name) for name, count in classes.items()), default=(0, ""))
    yield "tasks", len({row.key.task for row in rows})
    yield "reached green", len(turns)
    yield "first-attempt green", sum(bool(row.first_attempt_green) for row in rows)
    yield "mean turns-to-green (green-only)", f"{sum(turns) / len(turns):.2f}" if turns else MISSING
    yield "total prompt tokens", sum(row.prompt_tokens for row in rows)
    yield "total completion tokens", sum(row.completion_tokens for row in rows)
    yield "most common error class", f"{commonest} (x{count})" if count else "(none)"
    if not is_single:
        yield "conversations counted, over all models and samples", len(rows)
