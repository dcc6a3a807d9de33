"""A cohort's spec: read from its parts, less some sections."""

from pathlib import Path
from typing import NamedTuple

from attrs import evolve

from ...events.codec import digest
from ...events.cohort import Cohort
from ..paths import portable
from .sections import SEPARATOR, Section, joined, sections_of, without
from .shape import Place, suggestion


class Spec(NamedTuple):
    """`digests` are of its files as they were read, by path, so that an edit can be noticed."""

    parts: tuple[str, ...]
    digests: dict[str, str]

    @classmethod
    def of(cls, files: list[tuple[Path, str]]) -> "Spec":
        digests = {portable(path): digest(text) for path, text in files}
        return cls(tuple(text for _, text in files), digests)

    def given_to(self, cohort: Cohort) -> Cohort:
        text = joined(self.parts)
        return evolve(cohort, spec=text, spec_digest=digest(text))

    def less(self, sections: list[Section]) -> "Spec":
        return self._replace(parts=without(self.parts, sections))

    def less_named(self, names: tuple[str, ...], place: Place) -> "Spec":
        """A name stands for every section that is so called."""
        if not names:
            return self
        sections = sections_of(self.parts)
        for number, name in enumerate(names):
            if not any(section.is_called(name) for section in sections):
                raise (place / number).error(f"is {name!r}, but {_no_such(name, sections)}")
        return self.less([each for each in sections if any(map(each.is_called, names))])


def _no_such(name: str, sections: list[Section]) -> str:
    if not sections:
        return "the spec has no Markdown headings."
    depth = name.count(SEPARATOR) + 1
    known = dict.fromkeys(SEPARATOR.join(section.headings[-depth:]) for section in sections)
    return f"the spec has no such heading. {suggestion(name, known)}"
