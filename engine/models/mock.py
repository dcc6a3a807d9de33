"""Scripted replies in place of a model."""

from ...events.model import Usage
from ...events.plan import Key, Script, Scripted
from ...events.types import CallFailed, ReplyReceived
from .interface import Failure, Request


def entry_for(script: Script, key: Key, turn: int) -> Scripted | None:
    return script.get(key.cohort, {}).get(key.task, {}).get(str(turn))


class MockProvider:
    def __init__(self, script: Script) -> None:
        self._script = script

    def worst_case(self, request: Request) -> Usage:
        entry = entry_for(self._script, request.conversation, request.turn)
        return entry.usage if entry else Usage()

    def ask(self, request: Request) -> ReplyReceived | Failure:
        key, turn = request.conversation, request.turn
        entry = entry_for(self._script, key, turn)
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

    def cancel(self) -> None:
        """Nothing ever waits."""
