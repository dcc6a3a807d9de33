"""Telling a reply's answer from its inline reasoning and from the marks of a chat template."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from .fences import MOST_FENCES
from .literals import end_of_literal
from .markers import MARKERS, Role

_FENCE = r"\n[ \t]*+(?:```|~~~)"
_REST_OF_A_SENTENCE = re.compile(r" [a-z][^\n]{0,200}\.\s*+\Z")
_END_OF_LINE = re.compile(r"[ \t\r]*+(?:\n|<\||\Z)")
_QUOTES = ('"', "'", "`")
_NEARBY = 200


class _Mark(NamedTuple):
    """`line` is what stands before it on its line, since the last mark."""

    start: int
    end: int
    opens: bool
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
        if mark.opens:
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
    text = without_reasoning(content)
    start, end = 0, None
    for mark in _marks(text, "answer_opens", "answer_closes"):
        if mark.opens:
            is_apart = mark.line.rstrip()[-1:] in ("", ":", ".")
            if is_apart and not mark.is_quoted:
                start, end = mark.end, None
        elif end is None and _ends_the_answer(text, start, mark):
            end = mark.start
    return _after_a_mark(text[start:end]) if start else text[:end]


def _marks(text: str, opening: Role, closing: Role) -> Iterator[_Mark]:
    marks, marks_and_fences = _patterns(opening, closing)
    if not marks.search(text):
        return
    openers = {marker.lower() for marker in MARKERS[opening]}
    last = read = 0
    is_fenced = text.lstrip(" ").startswith(("```", "~~~"))
    for found in islice(marks_and_fences.finditer(text), MOST_FENCES):
        if found[0].startswith("\n"):
            is_fenced = not is_fenced
            continue
        line = text[max(last, found.start() - _NEARBY) : found.start()].rpartition("\n")[2]
        opens = found[0].lower() in openers
        literal_end = read if read > found.start() else end_of_literal(text, read, found.start())
        read = literal_end or found.end()
        yield _Mark(found.start(), found.end(), opens, line, is_fenced, bool(literal_end))
        if not opens and not line.endswith(_QUOTES[:2]):
            # Reasoning often leaves a fence open.
            last, is_fenced = found.end(), text.startswith("```", found.end())


@cache
def _patterns(*roles: Role) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Grouped by their first character, so that a search skips quickly over other text."""
    markers = [marker for role in roles for marker in MARKERS[role]]
    groups: list[str] = []
    for first in dict.fromkeys(marker[0] for marker in markers):
        rests = "|".join(re.escape(marker[1:]) for marker in markers if marker[0] == first)
        groups.append(rf"{re.escape(first)}(?=[^<\[\s]{{3}})(?i:{rests})")
    marks = "|".join(groups)
    return re.compile(marks), re.compile(f"{marks}|{_FENCE}")


def _is_only_mentioned(text: str, mark: _Mark) -> bool:
    """Of a mark that closes reasoning which was never opened."""
    line = mark.line
    if not line.strip():
        return mark.is_in_a_literal
    if mark.is_fenced or line.endswith(_QUOTES) or line.count('"') % 2:
        return True
    return line.endswith(" ") and bool(_REST_OF_A_SENTENCE.match(text, mark.end))


def _ends_the_answer(text: str, start: int, mark: _Mark) -> bool:
    if not _END_OF_LINE.match(text, mark.end):
        return mark.line.strip() == "```"
    is_last = not text[mark.end : mark.end + _NEARBY].strip()
    is_placed = start or mark.line.strip() in ("", "```") or text.startswith("<|", mark.end)
    return is_last or bool(is_placed and not mark.is_quoted)


def _after_a_mark(text: str) -> str:
    """Less the gap, but with the indentation of a function's body."""
    line, newline, rest = text.partition("\n")
    if newline and not line.strip(" \r"):
        return rest.lstrip("\r\n")
    return text if text.startswith("  ") else text.removeprefix(" ")
