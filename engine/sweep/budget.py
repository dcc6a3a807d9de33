"""The token and money budgets. A call reserves its worst case, so they overshoot by one at most."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from ...events.plan import Key
from ...events.types import CallStarted
from ...projections.folds.state import RunState


class _Amount(NamedTuple):
    tokens: int = 0
    money: float = 0


def _worst_case(call: CallStarted) -> _Amount:
    return _Amount(call.usage.total, call.cost or 0)


class _Claims:
    """An amount for each conversation, and their sum."""

    def __init__(self) -> None:
        self.each: dict[Key, _Amount] = {}
        self.total = _Amount()

    def set(self, key: Key, amount: _Amount | None) -> None:
        old, new = self.each.pop(key, _Amount()), amount or _Amount()
        if amount:
            self.each[key] = amount
        tokens, money = self.total
        total = _Amount(tokens + new.tokens - old.tokens, money + new.money - old.money)
        self.total = total if self.each else _Amount()  # No rounding error outlives its claims.


class Budget:
    """Each of the `models_at_work` may claim only its share of what is left, so none stalls all.

    `stranded` models have stopped with batches pending, whose reservations are as good as spent.
    """

    def __init__(self, state: RunState) -> None:
        self.models_at_work = 1
        self.stranded: list[str] = []
        self._state = state
        self._in_flight = {name: _Claims() for name in state.plan.models}
        self._under_way = {name: _Claims() for name in state.plan.models}

    @property
    def is_spent(self) -> bool:
        return not self._has_room_for(self._in_flight[name] for name in self.stranded)

    def allows_a_call(self, model: str) -> bool:
        claims = self._in_flight
        return self._has_room_for(claims.values()) and self._is_within_share(claims[model])

    def allows_a_newcomer(self, model: str) -> bool:
        """Only with a call to spare for each of its conversations, so that repairs go first."""
        return self._is_within_share(self._under_way[model])

    def expect(self, call: CallStarted) -> None:
        self._under_way[call.conversation.model].set(call.conversation, _worst_case(call))

    def reserve(self, call: CallStarted) -> None:
        self._in_flight[call.conversation.model].set(call.conversation, _worst_case(call))

    def release(self, key: Key) -> None:
        self._in_flight[key.model].set(key, None)

    def forget(self, key: Key) -> None:
        self._under_way[key.model].set(key, None)

    def _is_within_share(self, claims: _Claims) -> bool:
        return self._has_room_for([claims] * self.models_at_work)

    def _has_room_for(self, claims: Iterable[_Claims]) -> bool:
        spent, settings = self._state.scores.spent, self._state.plan.settings
        tokens, money = spent.tokens, spent.money
        for each in claims:
            tokens, money = tokens + each.total.tokens, money + each.total.money
        cost_budget = math.inf if settings.cost_budget is None else settings.cost_budget
        return tokens < settings.token_budget and money < cost_budget
