"""Taking the program out of a reply, by one rule that knows no language."""

import re
from collections.abc import Iterator
from functools import cache
from string import digits
from typing import TYPE_CHECKING, NamedTuple

from ...events.dialogue import without_reasoning
from ...events.plan import Cohort

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_SHARED_WORDS, _SHARED_LENGTH = 0.6, 0.8
_WORD = re.compile(r"\w+")
_TAG = re.compile(r"[\w+#.-]*")
_FENCE = re.compile(r"^[ \t>]*(?:(?:[-*+]|\d+[.)]) +)?(?:```|~~~)", re.MULTILINE)
_FENCE_AFTER_PROSE = re.compile(r"^([^`\n]*[:.] *)(```[\w+#.-]+ *)$", re.MULTILINE)
_FENCE_AFTER_CODE = re.compile(r"(?<=[^`\n])```\s*\Z")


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
    text = text.replace("\r\n", "\n")
    blocks = list(_blocks(text)) if ("```" in text or "~~~" in text) and _FENCE.search(text) else []
    if not blocks:
        return text
    first = blocks[0]
    if len(blocks) == 1 and not (first.tag or first.closed):
        # A lone fence opens the program if a sentence leads up to it, and else closes it.
        before = "".join(f"{line}\n" for line in text.split("\n")[: first.line])
        is_introduced = before.rstrip()[-1:] in ("", ":", ".", "!")
        return first.text if is_introduced and first.text.strip() else before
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


def _blocks(text: str) -> Iterator[_Block]:
    if len(_FENCE.findall(text)) % 2:  # One fence may share its line with prose or code.
        text = _FENCE_AFTER_PROSE.sub(r"\1\n\2", text, count=1)
        text = _FENCE_AFTER_CODE.sub("\n```", text) if len(_FENCE.findall(text)) % 2 else text
    for token in _parser().parse(text):
        if token.type == "fence" and token.map:
            tag = _TAG.match(token.info.strip().lstrip("{."))
            start, end = token.map
            lines = token.content.count("\n") + (token.content[-1:] not in ("", "\n"))
            closed = end - start > 1 + lines
            yield _Block(tag[0].lower() if tag else "", token.content, start, closed)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # Slow to import, and bare programs need none.

    # Without these rules a fence also counts when it is indented, or follows a tag.
    return MarkdownIt("commonmark").disable(["code", "html_block", "inline", "reference"])
