"""summary.md, and its first lines for the terminal."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from ..analysis.arms import Arm, arms_of
from ..analysis.compare import compare_arms
from ..folds.scores import Scores
from .facts import cautions, facts
from .figures import RATE_NAMES, arm_heading, figures, rate_cells
from .layout import MISSING, Table, counted, paragraph, whole
from .text import for_markdown
from .verdict import verdicts

_MOST_VERDICTS_IN_HEADLINE = 3


def summary_md(scores: Scores) -> str:
    arms = arms_of(scores)
    comparisons = compare_arms(arms)
    blocks = [
        "# Summary",
        *(f"> **{for_markdown(caution)}**" for caution in cautions(scores)),
        "## Verdict",
        *(
            f"**{for_markdown(verdict.claim)}** {for_markdown(verdict.reasons)}"
            for verdict in verdicts(comparisons)
        ),
        *(table.as_markdown() for table in figures(scores, arms, comparisons)),
    ]
    for cohort in scores.plan.cohorts:
        totals = _totals([arm for arm in arms if arm.cohort == cohort], scores.plan.is_single)
        blocks += [f"## Cohort: {for_markdown(cohort)}", _bullets(totals)]
    blocks += ["## Run", _bullets(facts(scores))]
    return "\n\n".join(blocks) + "\n"


def headline(scores: Scores) -> str:
    arms = arms_of(scores)
    table = Table(
        "",
        (arm_heading(scores), *RATE_NAMES, "tokens/green"),
        [(arm.name, *rate_cells(arm), whole(arm.per_green(arm.tokens))) for arm in arms],
    )
    said = [f"{verdict.claim} {verdict.reasons}" for verdict in verdicts(compare_arms(arms))]
    if more := said[_MOST_VERDICTS_IN_HEADLINE:]:
        said[-len(more) :] = [f"summary.md has {counted(len(more), 'more verdict')}."]
    return "\n\n".join((table.as_text(), *map(paragraph, (*said, *cautions(scores))))) + "\n"


def _bullets(items: Iterable[tuple[str, object]]) -> str:
    return "\n".join(f"- {name}: {for_markdown(str(value))}" for name, value in items)


def _totals(arms: Sequence[Arm], is_single: bool) -> Iterator[tuple[str, object]]:
    """Scripts read these names and formats. They count the rows of scores.csv."""
    rows = [row for arm in arms for row in arm.rows]
    turns = [row.turns for row in rows if row.green]
    classes = Counter(error_class for row in rows for error_class in set(row.failures))
    count, commonest = max(((count, name) for name, count in classes.items()), default=(0, ""))
    yield "tasks", len(arms[0].tasks) if arms else 0
    yield "reached green", len(turns)
    yield "first-attempt green", sum(bool(row.first_attempt_green) for row in rows)
    yield "mean turns-to-green (green-only)", f"{sum(turns) / len(turns):.2f}" if turns else MISSING
    yield "total prompt tokens", sum(row.prompt_tokens for row in rows)
    yield "total completion tokens", sum(row.completion_tokens for row in rows)
    yield "most common error class", f"{commonest} (x{count})" if count else "(none)"
    if not is_single:
        yield "conversations counted, over all models and samples", len(rows)
