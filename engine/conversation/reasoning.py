"""Telling a reply's answer from its inline reasoning and from the marks of a chat template."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from ...events.patterns import regex
from .fences import MOST_FENCES
from .literals import end_of_literal
from .markers import MARKERS, Role

# Most replies have no mark, which this tells far sooner than the whole patterns compile.
_START_OF_A_MARK = regex(
    "[{}](?ai:{})".format(
        "".join({re.escape(marker[0]) for row in MARKERS.values() for marker in row}),
        "|".join({re.escape(marker[1:3]) for row in MARKERS.values() for marker in row}),
    )
)
_FENCE = r"\n[ \t]*+(?:```|~~~)"
_BARE_FENCE = regex(r"[`~]{3,9}+(?!\w)")
_REST_OF_A_SENTENCE = regex(r" [a-z][^\n]{0,200}\.\s*+\Z")
_A_SENTENCE = regex(r"\s*+[A-Z][a-z]*+(?:,? [\w'-]++){3,60}+\.\s*+")
_END_OF_LINE = regex(r"[ \t\r]*+(?:\n|<\||\Z)")
_STRING_QUOTES = ('"', "'")
_QUOTES = (*_STRING_QUOTES, "`")
_NEARBY = 200
_LONGEST_BLOCK = 50_000


class _Mark(NamedTuple):
    """`line` is what stands before it on its line, since the last mark."""

    start: int
    end: int
    role: Role
    line: str
    is_fenced: bool
    is_in_a_literal: bool

    @property
    def is_quoted(self) -> bool:
        return self.is_fenced or self.is_in_a_literal


def without_reasoning(content: str) -> str:
    """The reply less its inline reasoning, which lasts to the end if it never closes.

    A mark inside a fence or a string is a part of the program. Some servers send no opening mark.
    """
    pieces: list[str] = []
    start, opened = 0, None
    for mark in _marks(content, "reasoning_opens", "reasoning_closes"):
        if mark.role == "reasoning_opens":
            if opened is None and not mark.line.strip() and not mark.is_quoted:
                opened = mark.start
        elif opened is not None or not (start or _is_only_mentioned(content, mark)):
            pieces += [] if opened is None else [content[start:opened]]
            start, opened = mark.end, None
    if not start and opened is None:
        return content
    pieces.append(_after_a_mark(content[start:opened]) if start else content[:opened])
    # Without a fence, only position tells the program from the words around it.
    fenced = [piece for piece in pieces if "```" in piece or "~~~" in piece]
    return "\n".join(fenced) or next((piece for piece in pieces[::-1] if piece.strip()), pieces[-1])


def answer_in(content: str) -> str:
    """What the last answer tags hold, if there are any, up to the token that ends the turn."""
    if not _START_OF_A_MARK.search(content):
        return content
    text = without_reasoning(_first_turn(content))
    start, end = 0, None
    for mark in _marks(text, "answer_opens", "answer_closes"):
        if mark.role == "answer_opens":
            is_apart = mark.line.rstrip()[-1:] in ("", ":", ".")
            if is_apart and not mark.is_quoted:
                start, end = mark.end, None
        elif end is None and _is_an_end(text, mark, is_awaited=bool(start)):
            end = mark.start
    if start and _A_SENTENCE.fullmatch(text, start, end or len(text)):
        return text  # The tags hold a remark, so the program lies outside them.
    return _after_a_mark(text[start:end]) if start else text[:end]


def _first_turn(content: str) -> str:
    """A server that misses the end token lets the model go on to invent further turns."""
    # The close of reasoning is read too, since it closes any fence that was left open.
    for mark in _marks(content, "turn_ends", "reasoning_closes"):
        if mark.role == "turn_ends" and _is_an_end(content, mark):
            return content[: mark.start]
    return content


def _marks(text: str, *roles: Role) -> Iterator[_Mark]:
    if not _START_OF_A_MARK.search(text):
        return
    role_of: dict[str, Role] = {each.lower(): role for role in roles for each in MARKERS[role]}
    last_close = read_to = 0
    is_fenced = text.lstrip(" ").startswith(("```", "~~~"))
    for found in islice(_marks_and_fences(*roles).finditer(text), MOST_FENCES):
        if found[0].startswith("\n"):
            is_fenced = not is_fenced
            continue
        line = text[max(last_close, found.start() - _NEARBY) : found.start()].rpartition("\n")[2]
        role = role_of[found[0].lower()]
        is_in_the_same_literal = read_to > found.start()
        literal_end = (
            read_to if is_in_the_same_literal else end_of_literal(text, read_to, found.start())
        )
        read_to = literal_end or found.end()
        yield _Mark(found.start(), found.end(), role, line, is_fenced, bool(literal_end))
        if role.endswith("closes") and not line.endswith(_STRING_QUOTES):
            # Reasoning often leaves a fence open.
            last_close, is_fenced = found.end(), text.startswith("```", found.end())


@cache
def _marks_and_fences(*roles: Role) -> re.Pattern[str]:
    """Grouped by their first character, so that a search skips quickly over other text."""
    markers = [marker for role in roles for marker in MARKERS[role]]
    groups: list[str] = []
    for first in dict.fromkeys(marker[0] for marker in markers):
        rests = "|".join(re.escape(marker[1:]) for marker in markers if marker[0] == first)
        groups.append(rf"{re.escape(first)}(?=[^<\[\s]{{3}})(?ai:{rests})")
    return re.compile("|".join((*groups, _FENCE)))


def _is_only_mentioned(text: str, mark: _Mark) -> bool:
    """Whether a mark that would close reasoning, though none was opened, is merely named."""
    line = mark.line
    if not line.strip():
        return mark.is_in_a_literal
    if mark.is_fenced or line.endswith(_QUOTES) or line.count('"') % 2:
        return True
    return line.endswith(" ") and bool(_REST_OF_A_SENTENCE.match(text, mark.end))


def _is_an_end(text: str, mark: _Mark, *, is_awaited: bool = False) -> bool:
    """A mark that is only mentioned stands in code, in quotes, or after a space in a sentence."""
    line = mark.line.strip()
    if line == "```" or not text[mark.end : mark.end + _NEARBY].strip():
        return True
    if mark.is_in_a_literal or (mark.is_fenced and _is_closed_after(text, mark)):
        return False
    if not line or is_awaited or text.startswith("<|", mark.end):
        return bool(not line or _END_OF_LINE.match(text, mark.end))
    closes_markup = text[mark.start : mark.end].replace("/", "") in line
    return not (closes_markup or mark.line.endswith((" ", "/", *_QUOTES)) or line.count('"') % 2)


def _is_closed_after(text: str, mark: _Mark) -> bool:
    """Whether the block around the mark is closed. A fence with a tag opens another instead."""
    found = (text.find(fence, mark.end, mark.end + _LONGEST_BLOCK) for fence in ("```", "~~~"))
    fences = [at for at in found if at >= 0]
    return bool(fences and _BARE_FENCE.match(text, min(fences)))


def _after_a_mark(text: str) -> str:
    """Less the gap, but with the indentation of a function's body."""
    line, newline, rest = text.partition("\n")
    if newline and not line.strip(" \r"):
        return rest.lstrip("\r\n")
    return text if text.startswith("  ") else text.removeprefix(" ")
