"""Which conversations a sweep takes up, and in what order."""

from collections import deque
from collections.abc import Collection, Iterator

from ...events.plan import Key, Plan
from ...events.types import LookTaken
from ...projections.analysis.stopping import look_sizes, take_look
from ...projections.folds.scores import Score
from ...projections.folds.state import RunState
from ..models.interface import LASTING_CAUSES
from .budget import Budget


class Schedule:
    """With early stopping, no task beyond a look starts until that look has been taken.

    So nothing is bought that a look would have saved, and no look depends on timing.
    """

    def __init__(
        self, state: RunState, asked_anew: Collection[str] = (), retry_all: bool = False
    ) -> None:
        self.retry_all = retry_all
        self._scores = state.scores
        self._keys = deque(_due(state, state.plan.models if retry_all else asked_anew))
        # The sweep collects these by itself, before it asks for a key.
        self._in_batches = {key for key, each in state.open.items() if each.is_in_a_batch}
        self._deferred: deque[Key] = deque()
        self._ever_deferred: set[Key] = set()
        self._places: dict[str, int] = {}
        self._looks: deque[int] = deque()
        if state.plan.settings.stop_early:
            taken = max((look.tasks for look in state.scores.looks), default=0)
            self._looks += (size for size in look_sizes(state.plan) if size > taken)
            self._places = {task: place for place, task in enumerate(state.plan.task_order())}
            self._keys = deque(sorted(self._keys, key=self._looks_before))

    def __len__(self) -> int:
        return len(self._keys) + len(self._deferred)

    def next_key(self) -> Key | None:
        while self._keys and not self._looks_before(self._keys[0]):
            key = self._keys.popleft()
            if self._scores.rows[key].status != "skipped" and key not in self._in_batches:
                return key
        return self._deferred.popleft() if self._deferred else None

    def defer(self, key: Key) -> bool:
        """Come back to it after all other work, but only once."""
        is_first = key not in self._ever_deferred
        if is_first:
            self._ever_deferred.add(key)
            self._deferred.append(key)
        return is_first

    def next_look(self) -> LookTaken | None:
        """For a sweep with nothing under way. None if some conversation has yet to end."""
        plan = self._scores.plan
        stopped = sum(len(look.stopped) for look in self._scores.looks)
        if not self._looks or stopped == len(plan.models) * len(plan.cohorts):
            return None
        size = self._looks[0]
        rows = (row for key, row in self._scores.rows.items() if self._places[key.task] < size)
        if not all(map(_has_ended, rows)):
            return None
        self._looks.popleft()
        return take_look(self._scores, size)

    def _looks_before(self, key: Key) -> int:
        return sum(size <= self._places[key.task] for size in self._looks)


def _has_ended(row: Score) -> bool:
    return row.measured or row.status == "skipped" or bool(row.cause)


def _due(state: RunState, second_chances: Collection[str]) -> list[Key]:
    """Conversations that have begun go before new ones.

    A request that met a lasting fault is sent again only for the models in `second_chances`.
    """
    plan, rows = state.plan, state.scores.rows
    is_spent = Budget(state).is_spent

    def can_go_on(row: Score) -> bool:
        if row.status == "api_failure":
            return not is_spent and (
                row.key.model in second_chances or row.cause not in LASTING_CAUSES
            )
        if row.status == "budget_abort":
            return not is_spent
        return row.status == "unfinished"

    def in_order() -> Iterator[Key]:
        begun = {key: None for key, each in state.open.items() if each.turns or each.call}
        # One that is measured but still open lost only its ending in a crash.
        yield from (key for key in begun if rows[key].measured or can_go_on(rows[key]))
        new = {key for key, row in rows.items() if key not in begun and can_go_on(row)}
        yield from (key for key in _shuffled(plan, {key.task for key in new}) if key in new)

    # Those that the provider refused go last, or a few could stop every resume.
    return sorted(in_order(), key=lambda key: rows[key].status == "api_failure")


def _shuffled(plan: Plan, tasks: Collection[str]) -> Iterator[Key]:
    """These tasks in a seeded order, each with all its cohorts and models."""
    for task in filter(tasks.__contains__, plan.task_order()):
        cohorts = [n for n, c in plan.cohorts.items() if plan.tasks[task].applies_to(c.extension)]
        samples = {model: plan.samples_of(model, task) for model in plan.models}
        for sample in range(1, max(samples.values()) + 1):
            for model in (model for model, count in samples.items() if sample <= count):
                yield from (Key(model, cohort, task, sample) for cohort in cohorts)
