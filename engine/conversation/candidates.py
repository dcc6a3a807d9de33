"""What can be told of a code block without knowing its language."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from ...events.patterns import regex
from .fences import Block

_READ = 20_000  # Characters of a block that are read to compare it with another.
_READ_IN_ALL = 2_000_000  # Of all the blocks of a reply.
_TOKEN = regex(r"\w++|\S")
_COMMENT = regex(r"(?<!\S)(?:# |//).*")
_DEFINITION = regex(
    r"""
    ^[\ \t]*+ (?! (?:if|else|elif|for|foreach|while|switch|catch|with|return|match) \b )
    (?:
      # def twice(n), pub fn twice<T>, (define (twice n), class Twice:
        \(? (?:[a-z]++\ ){0,3}?
        (?:def[np]?|defun|define|fn|fun|func|function|sub|proc|procedure|class|struct|let\ rec)
        \ ++ \(? ([\w-]++)
      # static int twice(int n) {, and a head in any language above an indented body; no `repl>`
      | (?!\w*+>) (?:[\w<>\[\],:*&]++\ ++){0,6} [*&]? (\w++) \ ?\([^()\n]*+\) [\w\s,]{0,40}+ \{
      | (?<![\ \t]) (?:\w++\ ){1,3} (\w++) \( [^()\n]*+ \) .*+ (?=\n[\ \t]++\S)
      # twice :: Int, const twice = (n) =>, twice <- function, twice(n) =
      | (?:(?:export|const|let|var)\ ){0,2} (\w++)
        (?: \ ::\  | \([\w\ ,]*+\)\ =\  | \ ?(?:=|<-)\ ? (?:function|lambda|[\w\ ,()]*+=>) )
    )
    """,
    re.MULTILINE | re.VERBOSE,
)
_CALL = regex(r"\b(\w++)\(|\(([\w-]++) ")
# It trails off in dots, or is a head with nothing below it.
_STUB = regex(r"\s(?:\.\.\.|…)(?:[\s};]|\*/|end)*+\Z|\A\s*+.*[:{]\s*+(?:pass)?[\s}]*+\Z")
_COMMAND = regex(r"(?:[$>] )?[\w./][^(){}\[\];=]*+")


class Candidate:
    """`shown` has the lines of each text that the model was shown, and may quote.

    Only the first `read` characters of the block are looked at.
    """

    def __init__(
        self, block: Block, shown: Sequence[frozenset[str]] = (), read: int = _READ
    ) -> None:
        self.block, self._shown, self._text = block, shown, block.text[:read]

    @cached_property
    def code(self) -> str:
        return _COMMENT.sub("", self._text)

    @cached_property
    def pairs(self) -> set[tuple[str, str]]:
        """Each word or sign with the next. Blocks are compared by the pairs that they share."""
        return set(pairwise(_TOKEN.findall(self.code)))

    @cached_property
    def size(self) -> int:
        """Numbers and repetitions do not count, so that long output is small."""
        return sum(not (one.isdigit() or other.isdigit()) for one, other in self.pairs) or 1

    @cached_property
    def defines(self) -> set[str]:
        return {"".join(names) for names in _DEFINITION.findall(self.code)}

    @cached_property
    def calls(self) -> set[str]:
        """What it calls and does not define."""
        return {"".join(names) for names in _CALL.findall(self.code)} - self.defines

    @cached_property
    def is_quote(self) -> bool:
        """Whether it is all of a shown text, or under half. More than half may be a repair."""
        lines = _distinct_lines(self._text)
        return any(
            lines == text or (lines < text and 2 * len(lines) < len(text)) for text in self._shown
        )

    @property
    def is_code(self) -> bool:
        """Only a yes is sure: some programs have no call or definition to be seen."""
        return bool(self.defines or self.calls)

    @property
    def is_data(self) -> bool:
        return self.code.lstrip()[:1] in "[{\"'0123456789" and not self.is_code

    @property
    def is_stub(self) -> bool:
        return bool(_STUB.search(self.code))

    def is_command(self, extension: str) -> bool:
        """Plain words, of which one is a source file or an executable."""
        code = self.code.strip()
        words = code.split() if _COMMAND.fullmatch(code) else []
        return any(word.startswith("./") for word in words) or any(
            word.endswith(f".{extension}") for word in words[1:]
        )

    def share_in(self, other: "Candidate") -> float:
        """How much of it the other holds, from 0 to 1."""
        return len(self.pairs & other.pairs) / (len(self.pairs) or 1)


def candidates(blocks: Sequence[Block], shown: Sequence[str] = ()) -> list[Candidate]:
    read = min(_READ, _READ_IN_ALL // (len(blocks) or 1))
    lines = [_distinct_lines(text) for text in shown]
    return [Candidate(block, lines, read) for block in blocks]


def _distinct_lines(text: str) -> frozenset[str]:
    return frozenset(filter(None, map(str.strip, text[:_READ].split("\n"))))
