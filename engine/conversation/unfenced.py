"""Code that a reply without fences marks in another way: by HTML, indentation or backticks.

A bare program may hold any of these, so they count only after prose that introduces them, or with
nothing but prose around them.
"""

import re
from collections.abc import Callable
from itertools import islice

from ...events.patterns import regex
from .candidates import candidates
from .fences import MOST_FENCES, Block

_HTML = regex(
    r"""(?: <pre\b[^<>]*+> (?:\s*+<code\b[^<>]*+>)? | (?:^|(?<=:\ )) <code\b[^<>]*+> ) \n?
        (?P<code> (?s:.*?) ) (?: </code>\s*+</pre> | </code> | </pre> | \Z )""",
    re.MULTILINE | re.VERBOSE,
)
_INDENTED = regex(r"(?:\A\n?|(?<=\n\n)|(?<=\n \n))(?P<code>(?:    |\t).*+(?:\n++(?:    |\t).*+)*+)")
_INLINE = regex(r"(?:``?|<code>)(?P<code>(?:(?!</?code>)[^`])++)(?:``?|</code>)")

_NOT_PROSE = regex(
    r"""
    ^(?! [ \t]*+$ | \#++\  | \ {0,3}(?:[-*]|\d++\.)\  | </?p>  # Blank, a heading or an item.
       | [ *]{0,2} (?:OK|[A-Z][a-z']*+) (?:[.,:!*<]*+$|[.,:!*]*+\ [^=<])  # A capitalised word.
       | [ *]{0,2} [^\W\x00-\x7f]  # A letter of another script.
    )
    """,
    re.MULTILINE | re.VERBOSE,
)
_SENTENCE_OR_HEADING = regex(r"^[^#\s].*[.:!\uff1a\u3002]\**+ *+$|\A\s*+(?:##|\*\*)", re.MULTILINE)
_ENTITIES = {"&lt;": "<", "&gt;": ">", "&quot;": '"', "&#39;": "'", "&#x27;": "'", "&amp;": "&"}
_ENTITY = regex("|".join(_ENTITIES))


def unfenced_blocks(text: str, expected_stdout: str) -> list[Block]:
    """A reply that marks no code is one block."""
    start = text.lstrip("\n")
    if _NOT_PROSE.match(start) and not start.startswith((" ", "\t", "<", "`")):
        return [Block(text)]
    if _is_a_template(text, expected_stdout):
        return [Block(text)]
    in_html = _among_prose(text, _HTML, _unescaped) if "<pre" in text or "<code" in text else []
    return in_html or _indented(text) or _inline(text) or [Block(text)]


def _is_a_template(text: str, expected_stdout: str) -> bool:
    """PHP prints what stands before its first tag. If the task asks for that, it is no markup."""
    before, tag, _ = text.partition("<?")
    return bool(tag and before.strip()) and expected_stdout.lstrip().startswith(before.strip())


def _indented(text: str) -> list[Block]:
    """Some languages are written in sentences, so a block must be introduced or plainly code."""
    may_have_one = ("    " in text or "\t" in text) and _SENTENCE_OR_HEADING.search(text)
    blocks = _among_prose(text, _INDENTED, _dedented) if may_have_one else []
    return blocks if blocks and (_is_introduced(blocks) or _plainly_code(blocks)) else []


def _inline(text: str) -> list[Block]:
    """A span may only mention a name, or a part of the program."""
    if "`" not in text and "<code>" not in text:
        return []
    spans = _among_prose(text, _INLINE, _unescaped if "<code>" in text else str)
    blocks = [span for span in spans if not span.text.strip().isidentifier()]
    return blocks if len(blocks) == 1 else _plainly_code(blocks)


def _among_prose(text: str, markup: re.Pattern[str], read: Callable[[str], str]) -> list[Block]:
    blocks: list[Block] = []
    start = 0
    for found in islice(markup.finditer(text), MOST_FENCES):
        code = read(found["code"]).strip("\n")
        blocks.append(Block(f"{code}\n", lead=text[start : found.start()]))
        start = found.end()
    if not blocks:
        return []
    # A word stands in for each block, so that a sentence may begin with one.
    around = "Code".join([*(block.lead for block in blocks), text[start:]])
    return [] if _NOT_PROSE.search(blocks[0].lead if _is_introduced(blocks) else around) else blocks


def _is_introduced(blocks: list[Block]) -> bool:
    line = blocks[0].lead.rstrip("*\n ").rpartition("\n")[2]
    return line.endswith((":", "\uff1a")) and not line.startswith("#")


def _plainly_code(blocks: list[Block]) -> list[Block]:
    return [each.block for each in candidates(blocks) if each.is_code]


def _dedented(code: str) -> str:
    return re.sub(r"(?m)^(?:    |\t)", "", code)


def _unescaped(code: str) -> str:
    """Models often leave code in HTML unescaped, and then an entity is a part of the program."""
    if re.search("[<&]", _ENTITY.sub("", code)):
        return code
    return _ENTITY.sub(lambda found: _ENTITIES[found[0]], code)
