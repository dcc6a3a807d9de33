"""Taking the margin off a program without changing what it means."""

from itertools import pairwise

from ...events.patterns import regex
from .literals import literals_in

# Before a word, an assignment, a comment, a decorator or a docstring.
_STRAY = regex(r'(?: *+\n)*+( {1,5}+)(?=[a-z_]\w++[ (.,]|\w =|# \w\w|[#@]\w{3}|""")')


def without_margin(code: str, margin: str) -> str:
    """Less the margin that Markdown gives a block, if its first line has it.

    As in CommonMark, each line loses as much of the margin as it has. But a string with a line left
    of the margin was written without one, so it keeps all its spaces.
    """
    if not margin or not _has_margin("\n" + code.lstrip("\n").partition("\n")[0], margin):
        return code
    return "".join(
        piece if is_literal and not _has_margin(piece, margin) else _trimmed(piece, margin)
        for piece, is_literal in _pieces(code)
    )[1:]


def flush_left(code: str, *, is_fenced: bool) -> str:
    """Less a stray margin that all its code has, and the spaces that a server put before a reply.

    These are no markup, so strings stay as they are written. Programs that start with a sign or
    far to the right, as in Befunge and Fortran, need their margin.
    """
    if not (found := _STRAY.match(code)):
        return code
    margin, pieces = found[1], _pieces(code)
    if all(is_literal or _has_margin(piece, margin) for piece, is_literal in pieces):
        if len(margin) >= 4 and not is_fenced:  # Markdown's other kind of block.
            return without_margin(code, margin)
        trimmed = (piece if is_literal else _trimmed(piece, margin) for piece, is_literal in pieces)
        code = "".join(trimmed)[1:]
    return code.lstrip() if len(margin) <= 2 and not is_fenced else code


def _pieces(code: str) -> list[tuple[str, bool]]:
    """Code and the later lines of a literal, in turn, each with whether it is the literal.

    A line break is put before the first line, so that every line follows one.
    """
    text, cuts = f"\n{code}", [0]
    for literal in literals_in(text, 0, len(text)):
        if (line_break := text.find("\n", literal.start, literal.stop)) >= 0:
            cuts += [line_break, literal.stop]
    spans = pairwise([*cuts, len(text)])
    return [(text[start:end], number % 2 == 1) for number, (start, end) in enumerate(spans)]


def _has_margin(piece: str, margin: str) -> bool:
    """Whether each line that begins in it does, or is blank."""
    blank = ("", margin.strip())
    return all(line.startswith(margin) or line.strip() in blank for line in piece.split("\n")[1:])


def _trimmed(piece: str, margin: str) -> str:
    first, *lines = piece.split("\n")
    sign = margin.strip()
    trimmed = (
        line[len(margin) :] if line.startswith(margin) else line.lstrip(" ").removeprefix(sign)
        for line in lines
    )
    return "\n".join([first, *trimmed])
