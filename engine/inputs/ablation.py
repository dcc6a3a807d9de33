"""The cohorts that `--ablate` adds: one for each section of a spec, with that section left out."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import count

from attrs import evolve

from ...events.cohort import Ablation, Cohort
from ...events.errors import InputError
from .sections import SEPARATOR, Section, sections_of
from .specs import Spec

MAX_SECTIONS = 100
_LONGEST_SLUG = 40


def ablations(name: str, cohort: Cohort, spec: Spec, taken: Collection[str]) -> dict[str, Cohort]:
    """Their names differ from each other and from those that are `taken`."""
    sections = sections_of(spec.parts)
    if sections and _is_the_title(sections, spec):
        del sections[0]
    if not sections:
        raise InputError(
            f"--ablate {name}: its spec has no sections to leave out. "
            "Divide it with Markdown headings, such as `## Loops`."
        )
    if len(sections) > MAX_SECTIONS:
        raise InputError(
            f"--ablate {name}: its spec has {len(sections):,} sections, over the limit of "
            f"{MAX_SECTIONS}. Write cohorts with `like` and `without` for those that matter."
        )
    added: dict[str, Cohort] = {}
    for section, label in zip(sections, _labels(sections), strict=True):
        slug = "-".join(re.findall(r"\w+", label.lower()))[:_LONGEST_SLUG].strip("-")
        free = _free_name(f"{name}-without-{slug or 'section'}", {*taken, *added})
        added[free] = evolve(spec.less([section]).given_to(cohort), ablation=Ablation(name, label))
    return added


def _is_the_title(sections: list[Section], spec: Spec) -> bool:
    """Whether the first section is the whole document."""
    first, *others = sections
    if others:
        return all(map(first.holds, others))
    return not "".join(spec.less([first]).parts).strip()


def _labels(sections: list[Section]) -> Iterator[str]:
    """A heading that occurs twice is told apart by the one above it, or else by its number."""
    headings = Counter(section.headings[-1] for section in sections)
    seen = Counter[str]()
    for section in sections:
        depth = 1 if headings[section.headings[-1]] == 1 else 2
        label = SEPARATOR.join(section.headings[-depth:])
        seen[label] += 1
        yield label if seen[label] == 1 else f"{label} ({seen[label]})"


def _free_name(wanted: str, taken: Collection[str]) -> str:
    numbered = (f"{wanted}-{number}" for number in count(2))
    return wanted if wanted not in taken else next(name for name in numbered if name not in taken)
