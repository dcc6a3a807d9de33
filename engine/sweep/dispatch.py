"""What may start now, given each model's lane, the budget and the room in memory."""

from collections.abc import Callable, Mapping

from ...events.plan import Key, Plan
from ..models.interface import Provider
from .batching import Batching
from .budget import Budget
from .calls import Calls
from .lane import Lane
from .schedule import Schedule


class Dispatcher:
    """`room` is how many conversations may be under way, less those in batches or held lanes."""

    def __init__(
        self,
        plan: Plan,
        providers: Mapping[str, Provider],
        schedule: Schedule,
        budget: Budget,
        calls: Calls,
        batching: Batching,
        room: int,
    ) -> None:
        self.lanes = {
            name: Lane(name, provider, plan.models[name].batch and provider.may_be_billed)
            for name, provider in providers.items()
        }
        self._schedule, self._budget, self._room = schedule, budget, room
        self._calls, self._batching = calls, batching

    @property
    def is_idle(self) -> bool:
        return not any(lane.under_way for lane in self.lanes.values())

    @property
    def has_work(self) -> bool:
        return any(lane.under_way and not lane.stop for lane in self.lanes.values())

    @property
    def wake_at(self) -> float:
        return min(lane.wake_at for lane in self.lanes.values())

    def start_calls(self, now: float, give_up: Callable[[Key], None]) -> None:
        """Once the budget is spent, each request that is ready goes to `give_up` instead."""
        at_work = [
            lane
            for lane in self.lanes.values()
            if not lane.stop and (self._schedule or lane.under_way or lane.set_aside)
        ]
        self._budget.models_at_work = max(len(at_work), 1)
        self._budget.stranded = [
            name for name, ln in self.lanes.items() if ln.stop and ln.in_batches
        ]
        for lane in at_work:
            lane.wake(now)
            while lane.ready and self._budget.is_spent:
                give_up(lane.ready.popleft().conversation)
        self._calls.start([lane for lane in at_work if not lane.is_batched], now)

    def tend_batches(self, now: float) -> None:
        """A round goes once all its conversations wait for a reply, and no more can join it."""
        for lane in self.lanes.values():
            is_waiting = lane.is_batched and not lane.stop and 0 < lane.under_way == len(lane.ready)
            if is_waiting and not self._may_grow(lane, now):
                self._batching.submit(lane, now)
        self._batching.poll(now)

    def next_newcomer(self, now: float) -> Key | None:
        """The next conversation to take up, if there is room. Those of held lanes are set aside."""
        free = {name: lane for name, lane in self.lanes.items() if self._is_free(lane, now)}
        if not free or not self._has_room([lane for lane in free.values() if not lane.is_batched]):
            return None
        for lane in free.values():
            if lane.set_aside:
                return lane.set_aside.popleft()
        while (key := self._schedule.next_key()) and key.model not in free:
            self.lanes[key.model].set_aside.append(key)
        return key

    def _may_grow(self, batched: Lane, now: float) -> bool:
        """Newcomers come in one order for all models, so at the pace of the others' calls."""
        others = (lane for lane in self.lanes.values() if not lane.is_batched)
        are_at_work = any(lane.under_way and not lane.is_held(now) for lane in others)
        return (
            bool(self._schedule) and are_at_work and self._budget.allows_a_newcomer(batched.model)
        )

    def _is_free(self, lane: Lane, now: float) -> bool:
        """Whether others keep pace with it. They do not wait for a batch to free its budget."""
        return not (lane.is_held(now) or (lane.is_batched and not self._is_affordable(lane)))

    def _has_room(self, lanes: list[Lane]) -> bool:
        if any(lane.ready or not self._is_affordable(lane) for lane in lanes):
            return False
        return sum(lane.under_way for lane in lanes) < self._room

    def _is_affordable(self, lane: Lane) -> bool:
        """Once the budget is spent, a newcomer may still have replies to reuse."""
        return self._budget.allows_a_newcomer(lane.model) or self._budget.is_spent
