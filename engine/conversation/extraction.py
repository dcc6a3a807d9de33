"""Taking the program out of a reply, by one rule that knows no language."""

import re
from collections.abc import Iterator
from functools import cache
from string import digits
from typing import TYPE_CHECKING, NamedTuple

from ...events.cohort import Cohort
from .reasoning import without_reasoning

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_SHARED_WORDS, _SHARED_LENGTH = 0.6, 0.8
_WORD = re.compile(r"\w+")
_TAG = re.compile(r"[\w+#.-]*")
_FENCE = re.compile(r"^[ \t>]*(?:(?:[-*+]|\d+[.)]) +)?(?:```|~~~)", re.MULTILINE)
_INDENT_OF_A_FENCE = re.compile(r"^[ \t]+(?=```)", re.MULTILINE)
# Slips that leave an odd number of fences, each with its mend.
_SLIPS = tuple(
    (re.compile(pattern, re.MULTILINE), mend)
    for pattern, mend in (
        (r"^(```\w+\n)```\w+\n", r"\1"),  # Opened twice.
        (r"^```(\w+) +([^`\n].*)``` *$", r"```\1\n\2\n```"),  # All on one line.
        (r"^([^`\n]*[:.] *)(```[\w+#.-]+ *)$", r"\1\n\2"),  # Opened at the end of a sentence.
        (r"(?<=[^`\s])```\s*\Z", "\n```"),  # Closed at the end of the last line.
    )
)
_CLOSED_WITH_PROSE = re.compile(r"^``` +\S", re.MULTILINE)


class _Block(NamedTuple):
    tag: str
    text: str
    line: int
    closed: bool


def extract(content: str, name: str, cohort: Cohort) -> str:
    """The program, or only white space if there is none."""
    text = without_reasoning(content)
    if cohort.extract == "raw":
        return text
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    fence = ("```" in text or "~~~" in text) and _FENCE.search(text)
    if not fence or _is_inside_a_literal(text[: fence.start()]):
        return text
    blocks = _blocks(text)
    if not blocks:
        return text
    if len(blocks) == 1 and not (blocks[0].tag or blocks[0].closed):
        return _beside_a_lone_fence(text, blocks[0])
    extensions = (cohort.extension, cohort.extension.rpartition(".")[2])
    tags = {tag.lower() for tag in cohort.tags or (name, *extensions)}
    blocks = [block for block in blocks if block.text.strip()]
    candidates = (
        [block for block in blocks if {block.tag, block.tag.rstrip(digits)} & tags]
        or [block for block in blocks if not block.tag]
        or blocks
    )
    program, words = "", set[str]()
    for block in candidates:
        its_words = set(_WORD.findall(block.text))
        is_as_long = len(block.text) >= _SHARED_LENGTH * len(program)
        if is_as_long and len(its_words & words) >= _SHARED_WORDS * len(words):
            program, words = block.text, its_words
    return program


def _is_inside_a_literal(before: str) -> bool:
    """Whether a bare program has a docstring or a comment open here."""
    is_in_comment = re.search(r"^\s*/\*(?!.*\*/)", before[-2000:], re.MULTILINE | re.DOTALL)
    return bool(is_in_comment) or any(before.count(quotes) % 2 for quotes in ('"""', "'''"))


def _beside_a_lone_fence(text: str, block: _Block) -> str:
    """It opens the program if a sentence leads up to it, and else closes it."""
    before = "".join(f"{line}\n" for line in text.split("\n")[: block.line])
    is_introduced = before.rstrip()[-1:] in ("", ":", ".", "!")
    return block.text if is_introduced and block.text.strip() else before


def _blocks(text: str) -> list[_Block]:
    """By CommonMark, and more leniently only if that finds no code."""
    for slip, mend in _SLIPS if len(_FENCE.findall(text)) % 2 else ():
        mended, count = slip.subn(mend, text, count=1)
        if count:
            text = mended
            break
    blocks: list[_Block] = []
    for is_flush, is_lenient in ((False, False), (False, True), (True, True)):
        source = _INDENT_OF_A_FENCE.sub("", text) if is_flush else text
        blocks = list(_parsed(source, is_lenient))
        if any(block.text.strip() and (block.tag or block is blocks[0]) for block in blocks):
            break
    return blocks


def _parsed(text: str, is_lenient: bool) -> Iterator[_Block]:
    for token in _parser(is_lenient).parse(text):
        if token.type == "fence" and token.map:
            tag, code = _TAG.match(token.info.strip().lstrip("{.")), token.content
            start, end = token.map
            closed = end - start > 1 + code.count("\n") + (code[-1:] not in ("", "\n"))
            if not closed and (prose := _CLOSED_WITH_PROSE.search(code)):
                code, closed = code[: prose.start()], True
            yield _Block(tag[0].lower() if tag else "", code, start, closed)


@cache
def _parser(is_lenient: bool) -> "MarkdownIt":
    from markdown_it import MarkdownIt  # Slow to import, and bare programs need none.

    # Without HTML blocks a fence may follow a tag, and without code blocks it may be indented.
    rules = ["html_block", "inline", "reference", *(["code"] if is_lenient else [])]
    return MarkdownIt("commonmark").disable(rules)
