"""What a reader must know about how a run was made."""

from collections import Counter
from collections.abc import Iterable, Iterator

from ..folds.scores import Score, Scores
from .layout import counted, listed

SCRIPTED = "Scripted replies: they come from a mock file, so these results describe no real model."


def cause_of(row: Score, scores: Scores) -> str:
    """Why a conversation ended as it did. One that never ended shares the sweep's cause."""
    if row.status == "unfinished" and not row.cause and scores.stop:
        return scores.stop.cause
    return row.cause


def ending(row: Score, scores: Scores) -> str:
    cause = cause_of(row, scores)
    return f"{row.status}: {cause}" if cause else row.status


def unmeasured_by_cause(rows: Iterable[Score], scores: Scores) -> Counter[str]:
    return Counter(ending(row, scores) for row in rows if not row.measured)


def stop_of(scores: Scores) -> str:
    """Why the last sweep stopped early, if it did and said so."""
    stop = scores.stop
    if stop is None or stop.cause == "done":
        return ""
    return f"{stop.cause}: {stop.detail}" if stop.detail else stop.cause


def cautions(scores: Scores) -> Iterator[str]:
    """What belongs above the results."""
    if scores.plan.mock is not None:
        yield SCRIPTED
    if unmeasured := unmeasured_by_cause(scores.rows.values(), scores):
        yield (
            f"Not measured: {unmeasured.total():,} of {counted(len(scores.rows), 'conversation')}, "
            f"which count as neither green nor failed. Causes: {listed(unmeasured.items())}."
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
    yield "replies", "from the models" if plan.mock is None else "scripted"
    yield "samples of each task", str(plan.settings.samples)
    yield "turn limit", str(scores.max_turns)
    yield (
        "feedback",
        ", ".join(f"{each.feedback} for {name}" for name, each in plan.cohorts.items()),
    )
    if scores.protections:
        sweeps = (", ".join(names) or "none (unconfined)" for names in scores.protections)
        yield "protections", "; after a resume: ".join(sweeps)
    if scores.start.ail:
        yield "AILang compiler", scores.start.ail
    if scores.reused_replies:
        yield "reused replies", f"{scores.reused_replies:,}, whose tokens count here but were free"
    if estimated := sum(row.estimated for row in scores.rows.values()):
        yield "estimated usage", f"in {counted(estimated, 'conversation')}, for want of a report"
    if scores.settings_changed:
        yield "settings", "changed on a resume; the log has each change"
    yield "harness", scores.start.harness
