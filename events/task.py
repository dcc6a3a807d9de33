"""A task, and how it differs from one language to the next."""

import re

from attrs import Factory, asdict, evolve, frozen

from .ranges import Identifier

Label = str | int | float | bool
Submission = str | dict[str, str]
"""One program or, for a task with `solution_files`, the text of each file by its name."""


def listing(submission: Submission) -> str:
    """As one text. Several files are laid out as a reply would hold them."""
    if isinstance(submission, str):
        return submission
    return "\n".join(f"{name}\n{fenced(text)}" for name, text in submission.items())


def fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    lines = text.removesuffix("\n")
    return f"{fence}\n{lines}\n{fence}\n"


@frozen
class Case:
    expected_stdout: str
    stdin: str = ""


@frozen
class Variant:
    """The keys of a task that one language replaces."""

    title: str | None = None
    description: str | None = None
    expected_stdout: str | None = None
    stdin: str | None = None
    cases: tuple[Case, ...] | None = None
    files: dict[str, str] | None = None
    hidden_files: dict[str, str] | None = None
    first_attempt: Submission | None = None
    reference_solution: str | None = None
    solution_files: tuple[str, ...] | None = None
    entry_point: str | None = None
    prefix: str | None = None
    test: str | None = None


@frozen(slots=False)
class Task:
    """`references` are by extension, and include those that were read from files."""

    id: Identifier
    description: str
    expected_stdout: str
    title: str = ""
    reference_solution: str | None = None
    stdin: str = ""
    cases: tuple[Case, ...] = ()
    files: dict[str, str] = Factory(dict[str, str])
    hidden_files: dict[str, str] = Factory(dict[str, str])
    first_attempt: Submission | None = None
    solution_files: tuple[str, ...] = ()
    entry_point: str = ""
    prefix: str = ""
    test: str = ""
    references: dict[str, Submission] = Factory(dict[str, Submission])
    languages: dict[str, Variant | None] = Factory(dict[str, Variant | None])
    meta: dict[str, Label] = Factory(dict[str, Label])
    harvested: bool = False
    digest: str = ""

    @property
    def content(self) -> "Task":
        """All that can sway a result, so not the names, labels and references."""
        return evolve(
            self,
            id="",
            title="",
            meta={},
            harvested=False,
            digest="",
            reference_solution=None,
            references={},
        )

    @property
    def is_driven(self) -> bool:
        """Whether tests that the model never sees are run with its program."""
        return bool(self.test or self.hidden_files)

    def applies_to(self, extension: str) -> bool:
        return self.languages.get(extension, self) is not None

    def in_language(self, extension: str) -> "Task":
        """The task as a cohort with this extension meets it."""
        if not self.languages:
            return self
        variant = asdict(self.languages.get(extension) or Variant(), recurse=False)
        changes = {key: value for key, value in variant.items() if value is not None}
        return evolve(self, languages={}, **changes)
