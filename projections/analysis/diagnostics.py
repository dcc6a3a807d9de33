"""Which diagnostics stand in a model's way, and whether it gets past them."""

from collections.abc import Iterable
from typing import NamedTuple

from attrs import Factory, define, frozen

from ...events.dialogue import Turn
from ...events.plan import Key, Plan
from ...events.types import ProgramChecked, first_failure
from .signatures import signature


class Blocked(NamedTuple):
    conversation: Key
    turn: int


@frozen
class Specimen:
    """A program that met a diagnostic, and the whole `message` that it drew."""

    conversation: Key
    turn: int
    program: str
    message: str


@define
class Diagnostic:
    """One kind of failure in one cohort, with every turn that it `blocked`.

    Some of those were `retried`; the next turn then `repaired` the program or `repeated` the fault.
    """

    cohort: str
    error_class: str
    signature: str
    smallest: Specimen
    blocked: list[Blocked] = Factory(list[Blocked])
    retried: int = 0
    repaired: int = 0
    repeated: int = 0

    @property
    def is_crash(self) -> bool:
        return self.error_class == "compiler_crash"

    @property
    def conversations(self) -> dict[Key, int]:
        """Each that met it, with the first turn that it blocked there."""
        first: dict[Key, int] = {}
        for key, turn in self.blocked:
            first.setdefault(key, turn)
        return first


class Diagnostics:
    """Takes a run's conversations in any order, and keeps one program for each diagnostic."""

    def __init__(self, plan: Plan) -> None:
        self._cohorts = plan.cohorts
        self._seen: dict[tuple[str, str, str], Diagnostic] = {}

    def add(self, key: Key, turns: Iterable[Turn]) -> None:
        previous: Diagnostic | None = None
        for turn in turns:
            if turn.check is None:
                break
            met = self._note(key, turn.check, turn.program)
            if previous:
                previous.retried += 1
                previous.repaired += met is None
                previous.repeated += met is previous
            previous = met

    def ranked(self, cohort: str | None = None) -> list[Diagnostic]:
        """Compiler crashes first; then by the blocked turns that no green turn followed."""
        found = [each for each in self._seen.values() if cohort in (None, each.cohort)]
        for each in found:
            each.blocked.sort()
        return sorted(found, key=_rank)

    def _note(self, key: Key, check: ProgramChecked, program: str) -> Diagnostic | None:
        if check.error_class is None:
            return None
        gist = signature(check, self._cohorts[key.cohort].error_pattern)
        message = first_failure(check.steps).diagnostic if check.steps else ""
        specimen = Specimen(key, check.turn, program, message.strip() or check.feedback)
        name = (key.cohort, check.error_class, gist)
        met = self._seen.setdefault(name, Diagnostic(*name, specimen))
        met.smallest = min(met.smallest, specimen, key=_size)
        met.blocked.append(Blocked(key, check.turn))
        return met


def _size(specimen: Specimen) -> tuple[int, Key, int]:
    """Ties are broken by name, so that the order of the log does not matter."""
    return len(specimen.program), specimen.conversation, specimen.turn


def _rank(each: Diagnostic) -> tuple[bool, int, int, str, str, str]:
    blocked = len(each.blocked)
    names = (each.cohort, each.error_class, each.signature)
    return (not each.is_crash, each.repaired - blocked, -blocked, *names)
