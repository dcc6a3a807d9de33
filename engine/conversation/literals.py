"""Whether a line of a reply lies inside a string or comment, by the forms that languages share."""

import re

from ...events.patterns import regex

_REACH = 30_000  # How far a literal may stretch on either side of the line.
_TOKEN = regex(
    r"""
      (?P<long> \"\"\" | ''' | (?<!\S)/\* | (?<=[=(\ ])\[\[(?=\n) )
    | << [-~<]? \ ? ['"]? (?P<heredoc> [A-Z][A-Z_]++ ) ['"]?
    | \\.
    | "(?: [^"\\\n] | \\. )*+" | (?<!\w) '(?: [^'\\\n] | \\. )*+'
    | (?<!\S) (?: \#[\ \t] | // ) .*+
    | (?<=[\ =(\#@R]) (?P<quote> " | '(?![\w(]) )
    | " .*+
    """,
    re.VERBOSE,
)
_CLOSERS = {"/*": "*/", "[[": "]]"}
_AFTER_A_LITERAL = regex(r"[\s);,.#\]]|\Z")
_OPENS_A_BLOCK = regex(r"```\w")


def end_of_literal(text: str, start: int, at: int) -> int:
    """Where the literal that is open at `at` ends, or 0 if none is. None is open at `start`."""
    position = max(start, at - _REACH)
    while token := _TOKEN.search(text, position, at):
        position = token.end()
        if not token.lastgroup:
            continue
        closer = _CLOSERS.get(token[0], token[token.lastgroup])
        closed = text.find(closer, position, at + _REACH)
        while closed > 0 and text[closed - 1] == "\\":
            closed = text.find(closer, closed + 1, at + _REACH)
        if closed < 0:
            return 0
        position = closed + len(closer)
        if position > at:
            return position if _is_credible(text, at, position) else 0
    return 0


def _is_credible(text: str, at: int, end: int) -> bool:
    """A quote that a faulty program never closed seems to end within the next block."""
    last_fence = text.rfind("```", at, end)
    is_in_a_later_block = last_fence > at and _OPENS_A_BLOCK.match(text, last_fence)
    return not is_in_a_later_block and bool(_AFTER_A_LITERAL.match(text, end))
