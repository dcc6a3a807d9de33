"""What every figure starts from: one small row for each planned conversation."""

from collections.abc import Collection
from copy import copy

from attrs import define, evolve

from ...events.model import Usage
from ...events.plan import Key
from ...events.types import (
    MEASURED,
    LookTaken,
    RunStarted,
    Status,
    SweepStopped,
)


@define
class Score:
    """Tokens and cost include reused replies and billed failures, but no unanswered calls.

    `failures` has the error class of each failed turn, in order. `supplied` says that the task
    gave turn 1. `cost` adds up what is known, and `unpriced` says that something is missing.
    `passed_over` counts the failed turns whose reply had other blocks that were not run.
    `cases_passed` is of the last turn that was checked. `turn_tokens` has each reply's tokens.
    """

    key: Key
    status: Status = "unfinished"
    cause: str = ""
    began: bool = False
    failures: tuple[str, ...] = ()
    supplied: bool = False
    prompt_tokens: int = 0
    completion_tokens: int = 0
    estimated: bool = False
    cost: float = 0
    unpriced: bool = False
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    passed_over: int = 0
    cases_passed: int = 0
    turn_tokens: tuple[int, ...] = ()

    @property
    def green(self) -> bool:
        return self.status == "green"

    @property
    def measured(self) -> bool:
        return self.status in MEASURED

    @property
    def turns(self) -> int:
        """How many turns were checked."""
        return len(self.failures) + self.green

    @property
    def first_attempt_green(self) -> bool | None:
        """None until the model's own first attempt has been checked."""
        return not self.failures if self.turns and not self.supplied else None

    @property
    def repaired(self) -> bool | None:
        """None unless the first attempt failed and the conversation was measured after it."""
        had_no_second_turn = self.status == "turn_limit" and self.turns == 1
        return self.green if self.failures and self.measured and not had_no_second_turn else None

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens

    def charge(self, usage: Usage, cost: float | None) -> None:
        self.prompt_tokens += usage.prompt_tokens
        self.completion_tokens += usage.completion_tokens
        self.cached_tokens += usage.cached_tokens
        self.cache_write_tokens += usage.cache_write_tokens
        self.estimated |= usage.estimated
        self.cost += cost or 0
        self.unpriced |= cost is None and usage.total > 0


@define
class Spending:
    """`money` adds up what has a price."""

    calls: int = 0
    tokens: int = 0
    money: float = 0

    def add(self, usage: Usage, cost: float | None) -> None:
        self.calls += 1
        self.tokens += usage.total
        self.money += cost or 0


class Scores:
    """`RunState` keeps these up to date. `max_turns` may be lower than the run's own.

    `spent` is all that the budgets count. No row holds its `unanswered` calls, which count at
    their worst case, nor its `probes`. `environment` is that of the last sweep.
    """

    def __init__(self, start: RunStarted, max_turns: int | None = None) -> None:
        self.start = start
        self.plan = start.plan
        self.max_turns = max_turns or start.plan.settings.max_turns
        self.rows = {key: Score(key) for key in self.plan.conversations()}
        self.protections: list[tuple[str, ...]] = []
        self.stop: SweepStopped | None = None
        self.settings_changed = False
        self.reused_replies = 0
        self.failed_calls = 0
        self.environment: dict[str, str] = {}
        self.looks: list[LookTaken] = []
        self.spent = Spending()
        self.unanswered = Spending()
        self.probes = Spending()

    def only(self, cohorts: Collection[str]) -> "Scores":
        part = copy(self)
        kept = {name: cohort for name, cohort in self.plan.cohorts.items() if name in cohorts}
        part.plan = evolve(self.plan, cohorts=kept)
        part.rows = {key: row for key, row in self.rows.items() if key.cohort in kept}
        return part

    @property
    def run_status(self) -> str:
        statuses = {row.status for row in self.rows.values()}
        if statuses & {"unfinished", "api_failure"}:
            return "incomplete"
        return "budget_exceeded" if "budget_abort" in statuses else "ok"
