"""Finding a reply's code blocks, as models write them rather than as CommonMark defines them.

Every pattern here and in its callers takes time linear in the reply.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ...events.cohort import Cohort
from ...events.patterns import regex
from .literals import end_of_literal
from .margins import without_margin
from .tags import is_a_tag

MOST_FENCES = 10_000  # Only a model that repeats itself writes more, and the rest is not read.

_MARK = regex(r"```|~~~")
_LINE = regex(r"(?P<margin>[ \t>]*+(?:(?:[-*+]|\d++[.)]) ++)?)(?P<mark>`{3,}+|~{3,}+)(?P<info>.*)")
_OPENED_IN_A_SENTENCE = regex(r"[:.!>\]] *+(?P<mark>```)(?P<info>[\w+#.-]++|(?<=: ```)) *+$")
_COMMENT = regex(r"[ \t]*+(?://|-- |;)")  # A # may begin a heading.
_ALL_ON_ONE_LINE = regex(r"([^`]++)`{3,}+[ .]*+")
_CLOSED_AFTER_CODE = regex(r"(?<=[^`\s])```[ \t]*+$", re.MULTILINE)
_TAG = regex(r"[ \t{.]*+([\w+#./-]*+)")
_LONE_QUOTE = regex(r"""(['"`])(?<!\1\1)""")
_LIST_MARKER = regex(r"[^>\s]")


class Block(NamedTuple):
    """`info` is what follows the opening fence, and `lead` the prose since the last block.

    `number` is its place among the reply's blocks, by which feedback names it.
    """

    text: str
    info: str = ""
    lead: str = ""
    number: int = 1

    @property
    def tag(self) -> str:
        found = _TAG.match(self.info)
        return found[1].lower() if found else ""


class _Fence(NamedTuple):
    """`start` and `end` are those of its line, unless it follows a sentence."""

    start: int
    end: int
    margin: str
    mark: str
    info: str

    @property
    def depth(self) -> int:
        return len(self.margin.expandtabs(4))

    @property
    def is_tagged(self) -> bool:
        """Words that follow a closing fence are a sentence, and stand apart from it."""
        return self.info[:1].isalpha() or self.info.strip().isalnum()


def blocks_in(text: str, cohort: Cohort) -> list[Block]:
    """Empty if the reply has no fence of its own."""
    fences = list(islice(_fences(text), MOST_FENCES))
    blocks: list[Block] = []
    start, at = 0, _first_of_the_reply(text, fences)
    if at == len(fences):
        return []
    if _closes_bare_code(text, fences, at):
        blocks.append(Block(text[: fences[at].start]))
        start, at = fences[at].end, at + 1
    while at < len(fences):
        opening = fences[at]
        lead = text[start : opening.start]
        if whole := _ALL_ON_ONE_LINE.fullmatch(opening.info):
            blocks.append(_one_line(whole[1].strip(), lead, cohort))
        if "`" in opening.info:
            start, at = opening.end, at + 1
            continue
        at = _end_of_block(text, fences, at)
        closing = fences[at] if at < len(fences) else None
        start = closing.start if closing else len(text)
        code = text[opening.end : start]
        # A fence that has a tag, or that repeats the opening one, opens the next block instead.
        is_opened_twice = not code and (len(fences) - at) % 2 == 0
        if closing and not (closing.is_tagged or is_opened_twice):
            start, at = closing.end - len(closing.info) - 1, at + 1  # Its `info` is prose.
        elif stuck := _CLOSED_AFTER_CODE.search(code):
            start, code = opening.end + stuck.end(), f"{code[: stuck.start()]}\n"
        # Some servers put a space before the whole reply.
        is_stray = opening.margin == " " and not (closing and closing.margin)
        code = code if is_stray else without_margin(code, opening.margin)
        blocks.append(Block(code, opening.info, lead))
    return blocks


def _one_line(text: str, lead: str, cohort: Cohort) -> Block:
    """Its first word may be a tag, as in `c int x;`, or code, as in `puts 1` and `c = 1`."""
    word, _, rest = text.partition(" ")
    if rest and not rest.startswith("=") and is_a_tag(word.lower(), cohort):
        return Block(f"{rest.lstrip()}\n", word, lead)
    return Block(f"{text}\n", "", lead)


def _fences(text: str) -> Iterator[_Fence]:
    end = 0
    for _ in range(10 * MOST_FENCES):
        if not (mark := _MARK.search(text, end)):
            return
        start = text.rfind("\n", 0, mark.start()) + 1
        end = text.find("\n", mark.end()) + 1 or len(text) + 1
        if line := _LINE.match(text, start):
            margin = _LIST_MARKER.sub(" ", line["margin"])
            yield _Fence(start, end, margin, line["mark"], line["info"])
        elif not _COMMENT.match(text, start) and (
            late := _OPENED_IN_A_SENTENCE.search(text, start, end - 1)
        ):
            yield _Fence(late.start("mark"), end, "", late["mark"], late["info"])


def _first_of_the_reply(text: str, fences: list[_Fence]) -> int:
    """The number of the first fence that is in no string or comment of a bare program."""
    start = 0
    for at, fence in enumerate(fences):
        if fence.start >= start:
            start = end_of_literal(text, start, fence.start)
            if not start:
                return at - at % 2  # A quote in the prose seems to hold just the opening fence.
    return len(fences)


def _end_of_block(text: str, fences: list[_Fence], opened: int) -> int:
    """The number of the fence that closes this block, or that opens the next too soon."""
    opening, last = fences[opened], len(fences) - 1
    start, deepest = opening.end, opening.depth + 3
    for at in range(opened + 1, len(fences)):
        fence = fences[at]
        if not fence.mark.startswith(opening.mark) or text[fence.start - 1] != "\n":
            continue
        if at == last:
            return at
        # An indented example has two fences. One alone is a closing fence that has slipped.
        has_a_partner = fence.depth in (fences[at - 1].depth, fences[at + 1].depth)
        if fence.start < start or (fence.depth > deepest and has_a_partner):
            continue
        start = end_of_literal(text, start, fence.start)
        if not start or _hides_the_closing_fence(text, start, fences, at):
            return at
    return len(fences)


def _hides_the_closing_fence(text: str, end: int, fences: list[_Fence], at: int) -> bool:
    """A stray quote in the code may pair with one in the prose, as a literal that ends at `end`."""
    after = bisect_left(fences, end, at, key=lambda fence: fence.start)
    holds_half_a_block = (after - at) % 2 == 1 and (len(fences) - after) % 2 == 0
    return after == len(fences) or (holds_half_a_block and bool(_LONE_QUOTE.match(text, end - 1)))


def _closes_bare_code(text: str, fences: list[_Fence], at: int) -> bool:
    """Whether the opening fence was in the prompt, as when a model continues a file."""
    fence, rest = fences[at], fences[at + 1 :]
    before = text[: fence.start].rstrip()
    if fence.is_tagged or not before or before.endswith(":"):
        return False
    if not text[fence.end :].strip("`\n "):
        return True
    last_line = before.rpartition("\n")[2]
    is_plainly_code = last_line.startswith((" ", "\t")) or last_line.endswith((";", "}", ")"))
    is_unpaired = not rest or rest[0].is_tagged or (len(rest) % 2 == 0 and is_plainly_code)
    return is_unpaired and not before.endswith((".", "!"))
