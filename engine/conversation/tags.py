"""What a fence's tag says about whether its block is a cohort's program."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations
from string import digits

from ...events.cohort import Cohort
from ...events.plan import Plan

OWN, OTHER_LANGUAGE, UNTAGGED, NOT_CODE = range(4)

# What goes with a program: commands, output and data. A cohort's own tags come first.
_NOT_CODE = {
    *("bash", "sh", "shell", "zsh", "console", "terminal", "cmd", "powershell", "pycon"),
    *("output", "input", "stdout", "stdin", "log", "error"),
    *("json", "yaml", "toml", "xml", "csv", "diff", "markdown", "md", "math", "latex", "mermaid"),
    *("make", "makefile", "cmake", "gradle", "pseudo", "pseudocode"),
}
_PLAIN = {"", "text", "txt", "plain", "plaintext"}  # Also for a language that has no name yet.


def standing(tag: str, cohort: Cohort) -> int:
    """The lower, the likelier to be the program."""
    if tag and {tag, tag.rstrip(digits)} & own_tags(cohort):
        return OWN
    if tag in _PLAIN:
        return UNTAGGED
    return NOT_CODE if tag in _NOT_CODE else OTHER_LANGUAGE


def is_foreign(tag: str, cohort: Cohort) -> bool:
    """Whether the cohort's language is a known one, and the tag names another."""
    return (
        standing(tag, cohort) == OTHER_LANGUAGE
        and tag in _known_names()
        and not own_tags(cohort).isdisjoint(_known_names())
    )


def is_a_tag(word: str, cohort: Cohort) -> bool:
    return standing(word, cohort) != OTHER_LANGUAGE or word in _known_names()


def unequal_extraction(plan: Plan) -> Iterator[str]:
    """A warning for each language whose cohorts could take different programs from one reply."""
    warned: set[str] = set()
    for (name, cohort), (other_name, other) in combinations(plan.cohorts.items(), 2):
        if cohort.extension != other.extension or cohort.extension in warned:
            continue
        if cohort.extract != other.extract:
            key = "extract"
        elif cohort.tags != other.tags and own_tags(cohort) != own_tags(other):
            key = "tags"
        else:
            continue
        warned.add(cohort.extension)
        yield (
            f"Warning: cohorts {name} and {other_name} are of one language, but their `{key}` "
            "differ, so the same reply may score differently in each. Make them the same, "
            "unless that is what you are measuring."
        )


def own_tags(cohort: Cohort) -> frozenset[str]:
    return frozenset(map(str.lower, cohort.tags)) or names_of(cohort.extension)


@cache
def names_of(extension: str) -> frozenset[str]:
    """The extension, and the names of the languages that use it."""
    extensions = {extension, extension.rpartition(".")[2]}
    patterns = {f"*.{each}" for each in extensions}
    found = (names for names, files in _languages() if patterns.intersection(files))
    return frozenset(map(str.lower, extensions.union(*found)))


@cache
def _known_names() -> frozenset[str]:
    return frozenset(name for names, _ in _languages() for name in names)


def _languages() -> list[tuple[Sequence[str], Sequence[str]]]:
    """The names and the file patterns of each."""
    from pygments.lexers import get_all_lexers  # Slow to import, and most replies need none.

    return [(names, files) for _, names, files, _ in get_all_lexers(plugins=False)]
