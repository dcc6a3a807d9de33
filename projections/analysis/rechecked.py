"""How a run's verdicts and diagnostics differ when its replies are checked again."""

from collections import defaultdict
from itertools import zip_longest
from typing import Literal

from attrs import Factory, define, field, frozen

from ...events.dialogue import Turn
from ...events.plan import Key, Plan
from ...events.types import ProgramChecked, first_failure
from .noise import without_noise
from .signatures import signature
from .telling_line import telling_line

MoveKind = Literal["regression", "improvement", "other", "unmeasured"]


@frozen(order=True)
class Move:
    """`before` and `now` are `green`, an error class, or why there is no verdict.

    `other_program` says that today's rule takes another program from the reply than the run did.
    `message` is the line of today's diagnostic that says what went wrong, if there is one.
    """

    conversation: Key
    turn: int
    before: str
    now: str
    kind: MoveKind
    other_program: bool = False
    message: str = ""


@define(order=True)
class Rewording:
    """Failures of one kind whose diagnostic changed, with the first line that differs in one."""

    conversation: Key
    turn: int
    before: str
    now: str
    count: int = 0


@define
class Tally:
    """A cohort's conversations with one model. `cut_short` ones would now have gone on."""

    conversations: int = 0
    first_attempt_before: int = 0
    first_attempt_now: int = 0
    green_before: int = 0
    green_now: int = 0
    cut_short: int = 0


@define
class Rechecked:
    """`skipped` counts the replies whose cohort or task is not in today's experiment."""

    _plan: Plan = field(repr=False)
    toolchains: str = ""
    checked: int = 0
    skipped: int = 0
    moved: list[Move] = Factory(list[Move])
    unmeasured: list[Move] = Factory(list[Move])
    tallies: dict[tuple[str, str], Tally] = Factory(
        lambda: defaultdict[tuple[str, str], Tally](Tally)
    )
    _rewordings: dict[tuple[str, ...], Rewording] = Factory(dict[tuple[str, ...], Rewording])
    _green_turns: list[int] = Factory(list[int])  # Of the conversation that is being added.

    @property
    def regressions(self) -> list[Move]:
        return [move for move in self.moved if move.kind == "regression"]

    @property
    def improvements(self) -> list[Move]:
        return [move for move in self.moved if move.kind == "improvement"]

    @property
    def reworded(self) -> list[Rewording]:
        """The commonest first."""
        return sorted(self._rewordings.values(), key=lambda each: (-each.count, each))

    def add(self, recorded: Turn, again: Turn) -> None:
        """Turns come in order, and one conversation at a time."""
        key, turn = recorded.reply.conversation, recorded.reply.turn
        before, now = _verdict(recorded), _verdict(again)
        is_other = recorded.submission != again.submission
        self.checked += 1
        if now == "green":
            self._green_turns.append(turn)
        if now != before:
            message = telling_line("\n".join(_wording(again.check))) if again.check else ""
            kind = _kind(before, now)
            self.moved.append(Move(key, turn, before, now, kind, is_other, message))
        elif now != "green" and not is_other and recorded.check and again.check:
            self._compare_wording(recorded.check, again.check)

    def add_fault(self, recorded: Turn, detail: str) -> None:
        key, turn = recorded.reply.conversation, recorded.reply.turn
        self.unmeasured.append(Move(key, turn, _verdict(recorded), detail, "unmeasured"))

    def end_conversation(self, last: Turn) -> None:
        key, turn = last.reply.conversation, last.reply.turn
        greens, self._green_turns = self._green_turns, []
        if self.unmeasured and self.unmeasured[-1].conversation == key:
            return
        was_green = _verdict(last) == "green"
        is_own = self._plan.task_for(key.cohort, key.task).first_attempt is None
        tally = self.tallies[key.model, key.cohort]
        tally.conversations += 1
        tally.first_attempt_before += is_own and was_green and turn == 1
        tally.first_attempt_now += is_own and 1 in greens
        tally.green_before += was_green
        tally.green_now += bool(greens)
        tally.cut_short += was_green and not greens and turn < self._plan.settings.max_turns

    def sort(self) -> None:
        self.moved.sort()
        self.unmeasured.sort()

    def _compare_wording(self, before: ProgramChecked, now: ProgramChecked) -> None:
        pairs = zip_longest(_wording(before), _wording(now), fillvalue="")
        if lines := next((pair for pair in pairs if pair[0] != pair[1]), None):
            key = now.conversation
            pattern = self._plan.cohorts[key.cohort].error_pattern
            kind = (key.cohort, signature(before, pattern), signature(now, pattern))
            example = Rewording(key, now.turn, *lines)
            earlier = self._rewordings.get(kind, example)
            self._rewordings[kind] = min(earlier, example)
            self._rewordings[kind].count = earlier.count + 1


def _verdict(turn: Turn) -> str:
    return (turn.check and turn.check.error_class) or "green"


def _kind(before: str, now: str) -> MoveKind:
    """A compiler should crash on no program, not even a wrong one."""
    if before == "green" or now == "compiler_crash":
        return "regression"
    return "improvement" if now == "green" or before == "compiler_crash" else "other"


def _wording(check: ProgramChecked) -> list[str]:
    """What a program had printed when a limit stopped it is a matter of chance."""
    if not (check.error_class and check.steps) or (step := first_failure(check.steps)).limit:
        return []
    return without_noise(step.diagnostic).strip().splitlines()
