"""What a reader must know about how a run was made."""

from collections import Counter
from collections.abc import Iterable, Iterator

from ...events.model import currency_of
from ...events.plan import Plan
from ..folds.scores import Score, Scores
from .layout import counted, listed, money
from .looks import how_to_read

SCRIPTED = "Scripted replies: they come from a mock file, so these results describe no real model."
IMPORTED = (
    "Imported replies: they were generated elsewhere, with prompts, settings and tokens that this "
    "run does not know."
)


def cause_of(row: Score, scores: Scores) -> str:
    """Why a conversation ended as it did. One that never ended shares the sweep's cause."""
    if row.status == "unfinished" and not row.cause and scores.stop:
        return scores.stop.cause
    return row.cause


def _status_and_cause(row: Score, scores: Scores) -> str:
    cause = cause_of(row, scores)
    return f"{row.status}: {cause}" if cause else row.status


def unmeasured_by_cause(rows: Iterable[Score], scores: Scores) -> Counter[str]:
    """What early stopping skipped was never due, so it is not among them."""
    return Counter(
        _status_and_cause(row, scores)
        for row in rows
        if not row.measured and row.status != "skipped"
    )


def stop_of(scores: Scores) -> str:
    """Why the last sweep stopped early, if it did and said so."""
    stop = scores.stop
    if stop is None or stop.cause == "done":
        return ""
    return f"{stop.cause}: {stop.detail}" if stop.detail else stop.cause


def samples_text(plan: Plan) -> str:
    """An import may have more samples of one task than of another."""
    counts = {plan.samples_of(model, task) for model in plan.models for task in plan.tasks}
    return str(min(counts)) if len(counts) == 1 else f"{min(counts)} to {max(counts)}"


def unanswered_text(scores: Scores) -> str:
    """Empty if every call was answered."""
    lost = scores.unanswered
    if not lost.calls:
        return ""
    price = f" ({money(lost.money, currency_of(scores.plan.models))})" if lost.money else ""
    return (
        f"{counted(lost.calls, 'call')} never answered, which may have been billed for up to "
        f"{counted(lost.tokens, 'token')}{price}"
    )


def origin_cautions(plan: Plan) -> Iterator[str]:
    """Nothing where the replies came from the models during the run."""
    if plan.mock is not None:
        yield SCRIPTED
    if plan.imported is not None:
        yield IMPORTED


def cautions(scores: Scores) -> Iterator[str]:
    """What belongs above the results."""
    yield from origin_cautions(scores.plan)
    yield from how_to_read(scores)
    if unmeasured := unmeasured_by_cause(scores.rows.values(), scores):
        yield (
            f"Not measured: {unmeasured.total():,} of {counted(len(scores.rows), 'conversation')}, "
            f"counted as neither green nor failed. Causes: {listed(unmeasured.items())}."
        )
    crashes = Counter(
        row.key.cohort for row in scores.rows.values() if "compiler_crash" in row.failures
    )
    if crashes:
        yield (
            f"A compiler crashed in {counted(crashes.total(), 'conversation')}: "
            f"{listed(crashes.items())}. Those turns count as failed, and the diagnostics "
            "command lists them."
        )
    if scores.plan.settings.show_expected:
        yield (
            "Feedback revealed the expected output (--show-expected), "
            "so a program could turn green by just printing it."
        )
    if scores.max_turns < scores.plan.settings.max_turns:
        yield (
            f"Scored with the turn limit lowered to {scores.max_turns}; "
            f"the run allowed {scores.plan.settings.max_turns}."
        )


def facts(scores: Scores) -> Iterator[tuple[str, str]]:
    """Named facts, leaving out those that vary with timing, such as retries."""
    plan = scores.plan
    yield "status", scores.run_status
    if stop := stop_of(scores):
        yield "stopped", stop
    models = (
        name if name == each.id else f"{name} ({each.id})" for name, each in plan.models.items()
    )
    yield "models", ", ".join(models)
    yield "replies", _origin(plan)
    yield "samples of each task", samples_text(plan)
    yield "turn limit", str(scores.max_turns)
    yield (
        "feedback",
        ", ".join(f"{each.feedback} for {name}" for name, each in plan.cohorts.items()),
    )
    if scores.protections:
        sweeps = (", ".join(names) or "none (unconfined)" for names in scores.protections)
        yield "protections", "; after a resume: ".join(sweeps)
    if scores.environment:
        pinned = (f"{name}={value}" for name, value in scores.environment.items())
        yield "pinned environment", ", ".join(pinned)
    if scores.start.ail:
        yield "AILang compiler", scores.start.ail
    if scores.reused_replies:
        yield "reused replies", f"{scores.reused_replies:,}, whose tokens count here but were free"
    if estimated := sum(row.estimated for row in scores.rows.values()):
        yield "estimated usage", f"in {counted(estimated, 'conversation')}, for want of a report"
    if scores.settings_changed:
        yield "settings", "changed on a resume; the log has each change"
    yield "harness", scores.start.harness


def _origin(plan: Plan) -> str:
    if plan.imported is not None:
        return "imported"
    return "from the models" if plan.mock is None else "scripted"
