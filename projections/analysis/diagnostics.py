"""Which diagnostics stand in a model's way, and whether it gets past them."""

import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from attrs import Factory, define

from ...events.dialogue import Turn
from ...events.types import ProgramChecked, Step

_LONGEST_SIGNATURE = 160
_EXAMPLES = 3
_BY_CLASS = {
    "no_code": "the reply held no program",
    "truncated": "the reply ran into the output cap",
}
# Compilers indent the source lines that they quote.
_TELLING_LINE = re.compile(
    r"^(?!\s)(?!.*\bwarning:).*(?:error\b|exception\b|panic|fatal).*", re.IGNORECASE | re.MULTILINE
)
_PLACE = re.compile(
    r"[^\s:]*[./][^\s:]*(?::\d+)+:?|[^\s:]+:\d+:\d+:?|\$\.[\w.\[\]]*"
    r"|\b(?:at )?(?:byte|line|column) \d+\b|\bat \d+:\d+"
)
_QUOTED = re.compile(r"""(?<!\w)(?:`[^`']*[`']|'[^']*'|"[^"]*"|\u2018[^\u2019]*\u2019)""")
_NUMBER = re.compile(r"\b(?:0x[0-9a-fA-F]+|\d+)\b")


def signature(check: ProgramChecked, pattern: str | None) -> str:
    """What a failure has in common with others of its kind: its error code, or its gist."""
    if not check.steps:
        return _BY_CLASS.get(check.error_class or "", "")
    step = check.steps[-1]
    if step.case is not None and not (step.status or step.limit):
        return "wrong output on a hidden case" if step.case else "wrong output"
    if step.limit:
        return f"stopped by a limit: {step.limit}"
    text = step.diagnostic.strip()
    if pattern and (code := re.search(pattern, text, re.MULTILINE)):
        return next(filter(None, code.groups()), code[0])[:_LONGEST_SIGNATURE]
    telling = _TELLING_LINE.search(text)
    line = (telling[0] if telling else text.partition("\n")[0])[: 4 * _LONGEST_SIGNATURE]
    line = _NUMBER.sub("N", _QUOTED.sub(_without_name, _PLACE.sub("", line)))
    return " ".join(line.split())[:_LONGEST_SIGNATURE] or _exit_of(step)


def _without_name(quoted: re.Match[str]) -> str:
    """Quoted punctuation is part of the gist, as in "expected ';'"."""
    text = quoted[0]
    return f"{text[0]}_{text[-1]}" if any(map(str.isalnum, text)) else text


def _exit_of(step: Step) -> str:
    return f"signal {-step.status}" if step.status < 0 else f"exit status {step.status}"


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
