"""How far a run has come, also while it goes on."""

from ...events.model import currency_of
from ..analysis.arms import Arm, arms_of
from ..folds.scores import Score, Scores
from .facts import origin_cautions, stop_of, unanswered_text, unmeasured_by_cause
from .figures import arm_heading
from .layout import Table, counted, listed, money, paragraph, whole
from .text import one_line


def status_text(scores: Scores, running: bool) -> str:
    settings, spent = scores.plan.settings, scores.spent
    arms = arms_of(scores)
    # The arms leave out what was measured beyond the look that stopped them.
    measured = sum(row.measured for row in scores.rows.values())
    skipped = sum(row.status == "skipped" for row in scores.rows.values())
    lines = [
        f"{'running' if running else scores.run_status}: "
        f"{measured:,} of {counted(len(scores.rows), 'conversation')} measured",
        f"tokens: {whole(spent.tokens)} (budget {whole(settings.token_budget)})",
    ]
    if spent.money or settings.cost_budget:
        unit = currency_of(scores.plan.models)
        budget = f" (budget {money(settings.cost_budget, unit)})" if settings.cost_budget else ""
        lines.append(f"money: {money(spent.money, unit)}{budget}")
    if scores.unanswered.calls:
        lines.append(f"that includes {unanswered_text(scores)}")
    if skipped:
        lines.append(f"skipped by --stop-early: {skipped:,}; `resume --to-end` runs them")
    if scores.reused_replies:
        lines.append(f"reused replies: {scores.reused_replies:,}, which only the table counts")
    if scores.failed_calls:
        lines.append(f"failed calls: {scores.failed_calls:,}")
    ended = (row for row in scores.rows.values() if not _is_open(row))
    if unmeasured := unmeasured_by_cause(ended, scores):
        lines.append(f"not measured: {listed(unmeasured.items())}")
    if not running and measured + skipped < len(scores.rows):
        lines.append(f"stopped: {stop_of(scores) or 'with work left'}; `resume` goes on")
    table = Table(
        "",
        (arm_heading(scores), "green", "failed", "not measured", "to do", "tokens"),
        [(arm.name, *map(whole, _counts(arm))) for arm in arms],
    )
    cautions = map(paragraph, origin_cautions(scores.plan))
    return "\n\n".join((*cautions, "\n".join(map(one_line, lines)), table.as_text())) + "\n"


def _is_open(row: Score) -> bool:
    return row.status == "unfinished" and not row.cause


def _counts(arm: Arm) -> tuple[int, ...]:
    to_do = sum(map(_is_open, arm.rows))
    lost = len(arm.rows) - arm.measured - to_do
    return arm.green, arm.measured - arm.green, lost, to_do, arm.tokens
