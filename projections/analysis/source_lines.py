"""Telling a tool's own words from the lines of the program that it quotes."""

from collections.abc import Iterator
from typing import NamedTuple

from ...events.patterns import regex

# rustc, gcc, GHC and others put `12 |` before a quoted line. rustc suggests changes as `12 +`.
_GUTTER = regex(r"[ >]*+\d++ [|\u2502]")
_SUGGESTION = regex(r" *+\d++ [-+~](?: |$)")
_CARET = regex(r"[\s|#]*+[~-]*+[\^\u2514]")
_PYTHON_FRAME = regex(r'\s*+File "[^"]*+", line \d+(?:, in |$)')
_PARSED_BY_R = regex(r"\d++: ")
_MOST_PARSED_BY_R = 3


class Line(NamedTuple):
    text: str
    is_source: bool


def lines_of(diagnostic: str) -> Iterator[Line]:
    lines = ["", *diagnostic.split("\n"), ""]
    for at in range(1, len(lines) - 1):
        yield Line(lines[at], _is_source(lines, at))


def _is_source(lines: list[str], at: int) -> bool:
    before, line, after = lines[at - 1 : at + 2]
    if _GUTTER.match(line) or _CARET.match(after):
        return True
    if _SUGGESTION.match(line):
        return before.strip() == "|" or bool(_SUGGESTION.match(before) or _GUTTER.match(before))
    if _PARSED_BY_R.match(line):
        return any(map(_CARET.match, lines[at + 1 : at + 1 + _MOST_PARSED_BY_R]))
    return line.startswith("    ") and bool(_PYTHON_FRAME.match(before))
