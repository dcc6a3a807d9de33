"""Replies that earlier runs have already paid for."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from attrs import evolve

from ...events import log
from ...events.codec import digest
from ...events.dialogue import Turn, messages, request_digest
from ...events.plan import Key, Plan
from ...events.types import ReplyReceived
from ...projections.folds.replay import Replay
from ...projections.folds.scores import Scores
from ..models.interface import Request
from ..models.mock import entry_for


class _Bookmark(NamedTuple):
    path: Path
    before: log.Position


class Recall:
    """Holds only where each reply lies; the replies stay on disk."""

    def __init__(self, runs: Iterable[Path], plan: Plan) -> None:
        self._plan = plan
        self.earlier: list[Scores] = []
        self._bookmarks: dict[str, dict[Key, _Bookmark]] = {}
        for run in runs:
            self._index(Replay(run))

    def __call__(self, request: Request) -> ReplyReceived | None:
        key = request.conversation
        sent = request_digest(self._plan.cohorts[key.cohort], request.messages)
        found = self._bookmarks.get(_identity(self._plan, key, request.turn, sent))
        if not found:
            return None
        # Twins, such as cohorts that differ only in feedback, each keep their own reply.
        path, before = found.get(key) or found[min(found)]
        reply, _, _ = next(log.read(path, before))
        assert isinstance(reply, ReplyReceived)
        source = reply.source or path.absolute().parent.name
        return evolve(reply, conversation=key, origin="reuse", source=source, request=sent)

    def has_first_reply(self, key: Key) -> bool:
        return _identity(self._plan, key, 1, _request_after(self._plan, key, ())) in self._bookmarks

    def outlook(self) -> str:
        """How many first requests have a recorded reply and, if none has, perhaps why."""
        plan = self._plan
        keys = plan.conversations()
        paid = [key for key in keys if plan.task_for(key.cohort, key.task).first_attempt is None]
        found = sum(map(self.has_first_reply, paid))
        if not paid:
            return "--reuse: the tasks supply every first attempt; identical repairs are free."
        text = f"--reuse has {found:,} of {len(paid):,} first replies."
        if found:
            return text
        old, new = (next(iter(each.models.values())).terms for each in (self.earlier[0].plan, plan))
        changes = [
            f"{name} was {old.get(name)}, now {new.get(name)}"
            for name in old | new
            if old.get(name) != new.get(name)
        ]
        return f"{text} Requests must be identical: {'; '.join(changes) or 'the prompts differ'}."

    def _index(self, replay: Replay) -> None:
        before = replay.end
        for event in replay:
            if (
                isinstance(event, ReplyReceived)
                and event.origin != "task"
                and not _may_be_an_outage(event)
            ):
                key, plan = event.conversation, replay.state.plan
                # Format 1 kept no digests.
                sent = event.request or _request_after(plan, key, replay.state.open[key].turns)
                twins = self._bookmarks.setdefault(_identity(plan, key, event.turn, sent), {})
                twins.setdefault(key, _Bookmark(replay.path, before))
            before = replay.end
        self.earlier.append(replay.state.scores)


def _request_after(plan: Plan, key: Key, turns: Iterable[Turn]) -> str:
    return request_digest(plan.cohorts[key.cohort], messages(plan, key, turns))


def _identity(plan: Plan, key: Key, turn: int, sent: str) -> str:
    terms = plan.models[key.model].terms
    if plan.mock is not None:
        terms["endpoint"] = entry_for(plan, key, turn)
    return digest([terms, sent, key.sample])


def _may_be_an_outage(reply: ReplyReceived) -> bool:
    """Format 1, whose replies have no digest, took a server's blanks for the model's answers."""
    has_tokens = reply.usage.completion_tokens and not reply.usage.estimated
    is_blank = not (reply.content or reply.reasoning or has_tokens)
    return is_blank and reply.origin == "model" and not reply.request
