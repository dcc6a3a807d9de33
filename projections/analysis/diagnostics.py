"""Which diagnostics stand in a model's way, and whether it gets past them."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest

from attrs import Factory, define

from ...events.dialogue import Turn
from .signatures import signature

_EXAMPLES = 3


@define
class Obstacle:
    """Of the turns it `blocked`, some were `retried`, and that turn `repaired` or `repeated` it.

    `examples` are the numbers of the first conversations that met it.
    """

    cohort: str
    error_class: str
    signature: str
    conversations: int = 0
    blocked: int = 0
    retried: int = 0
    repaired: int = 0
    repeated: int = 0
    examples: list[int] = Factory(list[int])


class Obstacles:
    def __init__(self) -> None:
        self._seen: dict[tuple[str, str, str], Obstacle] = {}

    def add(self, number: int, cohort: str, pattern: str | None, turns: Iterable[Turn]) -> None:
        checks = [turn.check for turn in turns if turn.check]
        names = [
            (cohort, check.error_class, signature(check, pattern))
            for check in checks
            if check.error_class is not None
        ]
        for name in set(names):
            obstacle = self._seen.setdefault(name, Obstacle(*name))
            obstacle.conversations += 1
            obstacle.examples = sorted((*obstacle.examples, number))[:_EXAMPLES]
        for name, next_name, next_check in zip_longest(names, names[1:], checks[1:]):
            obstacle = self._seen[name]
            obstacle.blocked += 1
            obstacle.retried += next_check is not None
            obstacle.repaired += next_check is not None and next_check.error_class is None
            obstacle.repeated += next_name == name

    def ranked(self, cohort: str) -> Sequence[Obstacle]:
        """By the blocked turns that no green turn followed, so frequent and stubborn come first."""
        return sorted(
            (each for each in self._seen.values() if each.cohort == cohort),
            key=lambda o: (o.repaired - o.blocked, -o.blocked, o.error_class, o.signature),
        )
