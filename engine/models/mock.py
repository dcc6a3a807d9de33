"""Scripted replies in place of a model."""

from ...events.model import Usage
from ...events.plan import Key, Plan, Scripted
from ...events.types import CallFailed, ReplyReceived
from .interface import Failure, Provider, Request


def entry_for(plan: Plan, key: Key, turn: int) -> Scripted | None:
    """A cohort that `--ablate` added falls back on the entries of the whole one."""
    script, ablation = plan.mock or {}, plan.cohorts[key.cohort].ablation
    cohort = ablation.cohort if ablation and key.cohort not in script else key.cohort
    return script.get(cohort, {}).get(key.task, {}).get(str(turn))


class MockProvider(Provider):
    def __init__(self, plan: Plan) -> None:
        self._plan = plan

    def worst_case(self, request: Request) -> Usage:
        entry = entry_for(self._plan, request.conversation, request.turn)
        return entry.usage if entry else Usage()

    def ask(self, request: Request) -> ReplyReceived | Failure:
        key, turn = request.conversation, request.turn
        entry = entry_for(self._plan, key, turn)
        if entry is None:
            detail = f"the mock file has no entry for {key.cohort}/{key.task}, turn {turn}"
            return Failure(CallFailed(key, turn, "no_mock_entry", detail), "fail")
        return ReplyReceived(
            key,
            turn,
            "mock",
            entry.content,
            entry.usage,
            finish_reason=entry.finish_reason,
            reasoning=entry.reasoning,
        )
