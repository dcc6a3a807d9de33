"""The strings and comments in a reply that span lines, by the forms that languages share."""

import re
from collections.abc import Iterator

from ...events.patterns import regex

_REACH = 30_000  # How far a literal may stretch on either side of a line.
_MOST_UNCLOSED = 4  # Each costs a search that finds nothing.
_TOKEN = regex(
    r"""
    (?= [/{(\[<\#%q=_"'`\\] ) (?:  # Only for speed: how a token may begin.
    # Signs that close as their mirror image does: /* */, {- -}, #| |#, [=[ ]=], %q{ }, R"( )".
      (?<!\S) (?P<signs> /\* | \{[-|] | \#\| | (?: /[-+] | \(\* | \#[=\[] | <\# ) (?=[\s*]) )
    | (?: (?<=--) | (?<=[=(\ ])(?=[\[=]{2,9}+\n) ) (?P<brackets> \[=*+\[ )
    | (?P<raw> (?<=R) "\( | (?<=r) \#++" )
    | (?<=[=(\ ]) (?: %[qQ]? | qq? ) (?P<bracket> [({\[] ) (?=\n)
    # Lines that end at a given word. With a space on both sides or none, << may be a shift.
    | (?: (?<=[\s(=]) <<[-~<]? | <<[-<]?\ ? (?= ['"]?[A-Z_]{2,}+['"]?\ *+[>|\n] ) )
      ['"]? (?P<heredoc> [A-Za-z_]\w*+ ) ['"]?
    | (?<![^\n]) (?P<section> =(?:begin|pod|head\d)\b | __(?:END|DATA)__\n )
    | (?P<long> \"\"\" | ''' )
    # What ends within its line opens nothing.
    | \\. | ``++
    | (?: (?<!\w) | (?<=\b[bfru]) | (?<=\b[bfr]{2}) ) '(?: [^'\\\n] | \\. )*+'
    | "(?: [^"\\\n] | \\. )*+" | `[^`\n]*+`(?!`)
    | (?<!\S) (?: \#[\ \t] | // ) .*+
    | (?<=[\ =(\#@R]) (?P<quote> " | '(?![\w(]) )
    # These also mark a symbol, a type or a span of prose.
    | (?P<doubtful> (?<=[\ =(])' | ` )
    | " .*+
    )
    """,
    re.VERBOSE,
)
_MIRROR = str.maketrans("({[<", ")}]>")
# Lines are slow to try, so these two read 400 at most.
_HEREDOC = regex(r"(\w++).*+(?:\n.*+){0,400}?\n[ \t]*+\1(?=[;,)]|$)", re.MULTILINE)
_SECTION = regex(r"=.*+(?:\n.*+){0,400}?\n=(?:end|cut)\b|__(?s:.*)")
_ENDS_A_STATEMENT = regex(r"(?:[);,.](?:[^'`\n]|'[^'\n]*+'){0,200}+)?$", re.MULTILINE)
_AFTER_A_LITERAL = regex(r"[\s);,.#\]}\[+*%:]|\Z")
_OPENS_A_BLOCK = regex(r"```\w|(?:(?<=[:*]\n)|(?<=[:*]\n\n))```")


def literals_in(text: str, start: int, stop: int) -> Iterator[range]:
    """Each that opens between `start` and `stop`, and is closed. None is open at `start`."""
    unclosed: set[str] = set()
    while len(unclosed) < _MOST_UNCLOSED and (token := _TOKEN.search(text, start, stop)):
        start = token.end()
        if not token.lastgroup or token[0] in unclosed:
            continue
        if end := _end(token, stop + _REACH):
            yield range(token.start(), end)
            start = end
        else:
            unclosed.add(token[0])


def end_of_literal(text: str, start: int, at: int) -> int:
    """Where the literal that is open at `at` ends, or 0 if none is."""
    for literal in literals_in(text, max(start, at - _REACH), at):
        if at in literal and _is_credible(text, at, literal.stop):
            return literal.stop
    return 0


def _end(token: re.Match[str], limit: int) -> int:
    """Where the literal that it opens ends, or 0 if that is nowhere before `limit`."""
    text, kind = token.string, token.lastgroup or ""
    if kind in ("heredoc", "section"):
        found = (_HEREDOC if kind == "heredoc" else _SECTION).match(text, token.start(kind), limit)
        return found.end() if found else 0
    opener = token[kind]
    closer = opener[::-1].translate(_MIRROR)
    closed = text.find(closer, token.end(), limit)
    while closed > 0 and text[closed - 1] == "\\":
        closed = text.find(closer, closed + 1, limit)
    closes_a_later_comment = kind == "signs" and opener in text[token.end() : closed + 1]
    if closed < 0 or closes_a_later_comment:
        return 0
    end = closed + len(closer)
    return end if kind != "doubtful" or _ENDS_A_STATEMENT.match(text, end, limit) else 0


def _is_credible(text: str, at: int, end: int) -> bool:
    """A quote that a faulty program never closed seems to end within the next block."""
    last_fence = text.rfind("```", at, end)
    is_in_a_later_block = last_fence > at and _OPENS_A_BLOCK.match(text, last_fence)
    return not is_in_a_later_block and bool(_AFTER_A_LITERAL.match(text, end))
