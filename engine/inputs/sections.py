"""The Markdown sections of a spec. A section ends at the next heading as high, or with its file."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ...events.patterns import regex

SEPARATOR = " > "
# Its closing rule would otherwise make a heading of the lines above.
_FRONT_MATTER = regex(r"--- *\n[\w-]+:.*?\n--- *(?=\n|\Z)", re.DOTALL)


class Section(NamedTuple):
    """`headings` leads from the outermost section to this one. `lines` are of one `part`."""

    headings: tuple[str, ...]
    part: int
    lines: range

    def is_called(self, name: str) -> bool:
        """By its heading, or by the end of its path, as in "Types > Examples"."""
        paths = (SEPARATOR.join(self.headings[start:]) for start in range(len(self.headings)))
        return _plain(name) in map(_plain, paths)

    def holds(self, other: "Section") -> bool:
        return self.part == other.part and other.lines.start in self.lines


def sections_of(parts: Sequence[str]) -> list[Section]:
    """In the order of their headings, nested ones included."""
    found = [section for number, text in enumerate(parts) for section in _sections(number, text)]
    return sorted(found, key=lambda section: (section.part, section.lines.start))


def without(parts: Sequence[str], sections: Iterable[Section]) -> tuple[str, ...]:
    gone = {(section.part, line) for section in sections for line in section.lines}
    return tuple(
        "".join(line for row, line in enumerate(_lines(text)) if (number, row) not in gone)
        for number, text in enumerate(parts)
    )


def joined(parts: Sequence[str]) -> str:
    """With a blank line between parts."""
    *earlier, last = [part for part in parts if part] or [""]
    return "".join(part.rstrip("\n") + "\n\n" for part in earlier) + last


def _sections(part: int, text: str) -> Iterator[Section]:
    enclosing: list[tuple[int, str, int]] = []
    for level, heading, line in (*_headings(text), (0, "", len(_lines(text)))):
        while enclosing and enclosing[-1][0] >= level:
            path = tuple(name for _, name, _ in enclosing)
            yield Section(path, part, range(enclosing.pop()[2], line))
        enclosing.append((level, heading, line))


def _headings(text: str) -> Iterator[tuple[int, str, int]]:
    """The level, words and line of each, but for those inside a quotation or a list."""
    from markdown_it import MarkdownIt

    if front := _FRONT_MATTER.match(text):
        text = "\n" * front[0].count("\n") + text[front.end() :]
    tokens = MarkdownIt().disable("inline").parse(text)
    for number, token in enumerate(tokens):
        if token.type == "heading_open" and token.level == 0 and token.map:
            yield int(token.tag[1]), " ".join(tokens[number + 1].content.split()), token.map[0]


def _lines(text: str) -> list[str]:
    """Markdown ends lines at newlines alone, unlike `splitlines`."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _plain(heading: str) -> str:
    """Less what people leave out, or add, when they name a heading."""
    return " ".join(re.sub(r"^#+ |[`*]", "", heading.strip()).casefold().split())
