"""Replies that earlier runs have already paid for."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from attrs import evolve

from ...events import log
from ...events.codec import digest
from ...events.dialogue import Turn, messages, request_digest
from ...events.model import Model
from ...events.plan import Key, Plan
from ...events.types import ReplyReceived
from ...projections.folds.replay import Replay
from ..models.interface import Request
from ..models.mock import entry_for


class _Bookmark(NamedTuple):
    path: Path
    before: log.Position


class Recall:
    """Holds only where each reply lies; the replies stay on disk."""

    def __init__(self, runs: Iterable[Path], plan: Plan) -> None:
        self._plan = plan
        self._earlier: list[Model] = []
        self._bookmarks: dict[str, dict[Key, _Bookmark]] = {}
        for run in runs:
            self._index(Replay(run))

    def __call__(self, request: Request) -> ReplyReceived | None:
        if not self._bookmarks:
            return None
        key = request.conversation
        sent = request_digest(self._plan.cohorts[key.cohort], request.messages)
        found = self._bookmarks.get(_identity(self._plan, key, request.turn, sent))
        if not found:
            return None
        # Twins, such as cohorts that differ only in feedback, each keep their own reply.
        path, before = found.get(key) or found[min(found)]
        reply = next(log.read(path, before)).event
        assert isinstance(reply, ReplyReceived)
        source = reply.source or path.absolute().parent.name
        return evolve(reply, conversation=key, origin="reuse", source=source, request=sent)

    def outlook(self) -> str:
        """How many first requests have a recorded reply and, if none has, perhaps why."""
        plan = self._plan
        keys = plan.conversations()
        paid = [key for key in keys if plan.task_for(key.cohort, key.task).first_attempt is None]
        found = sum(
            _identity(plan, k, 1, _request_after(plan, k, ())) in self._bookmarks for k in paid
        )
        if not paid:
            return "--reuse: the tasks supply every first attempt; identical repairs are free."
        text = f"--reuse has {found:,} of {len(paid):,} first replies."
        if found:
            return text
        old, new = self._earlier[0].terms, next(iter(plan.models.values())).terms
        changes = [
            f"{name} was {old[name]}, now {new[name]}" for name in old if old[name] != new[name]
        ]
        return f"{text} Requests must be identical: {'; '.join(changes) or 'the prompts differ'}."

    def _index(self, replay: Replay) -> None:
        before = replay.end
        for event in replay:
            if isinstance(event, ReplyReceived) and event.origin != "task":
                key, plan = event.conversation, replay.state.plan
                # Format 1 kept no digests.
                sent = event.request or _request_after(plan, key, replay.state.open[key].turns)
                twins = self._bookmarks.setdefault(_identity(plan, key, event.turn, sent), {})
                twins.setdefault(key, _Bookmark(replay.path, before))
            before = replay.end
        self._earlier += replay.state.plan.models.values()


def _request_after(plan: Plan, key: Key, turns: Iterable[Turn]) -> str:
    return request_digest(plan.cohorts[key.cohort], messages(plan, key, turns))


def _identity(plan: Plan, key: Key, turn: int, sent: str) -> str:
    terms = plan.models[key.model].terms
    if plan.mock is not None:
        terms["endpoint"] = entry_for(plan.mock, key, turn)
    return digest([terms, sent, key.sample])
