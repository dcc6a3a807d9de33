"""The token and money budgets. A call reserves its worst case, so they overshoot by one at most."""

import math
from typing import NamedTuple

from ...events.model import Usage
from ...events.plan import Key
from ...projections.folds.state import RunState


class _Amount(NamedTuple):
    tokens: int = 0
    money: float = 0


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
    def __init__(self, state: RunState) -> None:
        self._state = state
        self._in_flight = _Claims()
        self._under_way = _Claims()

    @property
    def is_spent(self) -> bool:
        return not self._is_under(_Amount())

    @property
    def allows_a_call(self) -> bool:
        return self._is_under(self._in_flight.total)

    @property
    def allows_a_newcomer(self) -> bool:
        """Only with a call to spare for each conversation under way, so that repairs go first."""
        return self._is_under(self._under_way.total)

    def expect(self, key: Key, worst_case: Usage) -> None:
        price = self._state.plan.models[key.model].price
        self._under_way.set(key, _Amount(worst_case.total, price.of(worst_case) if price else 0))

    def reserve(self, key: Key) -> None:
        """For the call that was last expected of this conversation."""
        self._in_flight.set(key, self._under_way.each[key])

    def release(self, key: Key) -> None:
        self._in_flight.set(key, None)

    def forget(self, key: Key) -> None:
        self._under_way.set(key, None)

    def _is_under(self, extra: _Amount) -> bool:
        state, settings = self._state, self._state.plan.settings
        money = math.inf if settings.cost_budget is None else settings.cost_budget
        return (
            state.scores.spent.tokens + extra.tokens < settings.token_budget
            and state.scores.spent.money + extra.money < money
        )
