"""Generations that were made elsewhere, in place of a model."""

from ...events.model import Usage
from ...events.plan import Generations
from ...events.types import CallFailed, ReplyReceived
from .interface import NOT_IMPORTED, Failure, Provider, Request


class ImportedProvider(Provider):
    def __init__(self, generations: Generations) -> None:
        self._generations = generations

    def worst_case(self, request: Request) -> Usage:
        return Usage()

    def ask(self, request: Request) -> ReplyReceived | Failure:
        key, turn = request.conversation, request.turn
        if samples := self._generations[key.model].get(key.task):
            return ReplyReceived(key, turn, "import", samples[key.sample - 1])
        detail = f"the replies of {key.model} have no line for {key.task}"
        return Failure(CallFailed(key, turn, NOT_IMPORTED, detail), "fail")
