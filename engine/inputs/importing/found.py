"""What an importer finds in a source."""

from typing import Any

from attrs import Factory, frozen

from ....events.task import Label, Submission
from ..shape import Document


@frozen
class FieldNames:
    """How to read a list of cases. A field that is None is looked for under its usual names.

    `languages` are those of the cohorts, for a source that names none. `only` holds the
    labels that a task must have, each as `NAME=VALUE`.
    """

    id_field: str | None = None
    description_field: str | None = None
    cases_field: str | None = None
    input_field: str | None = None
    output_field: str | None = None
    reference_field: str | None = None
    label_fields: tuple[str, ...] = ()
    languages: tuple[str, ...] = ()
    only: tuple[str, ...] = ()


@frozen
class FoundCohort:
    """A cohort to write: its table, the files that it names, and the settings that it wants.

    `alone` are keys for a cohort that has no others beside it, to which it must stay comparable.
    """

    name: str
    extension: str
    keys: Document
    files: dict[str, str] = Factory(dict[str, str])
    settings: Document = Factory(dict[str, Any])
    alone: Document = Factory(dict[str, Any])


@frozen
class Found:
    """A task, and the cohorts that it is for. `alias` is its id in other sets, to pair it by."""

    id: str
    keys: Document
    cohorts: tuple[FoundCohort, ...]
    reference: Submission | None = None
    meta: dict[str, Label] = Factory(dict[str, Label])
    alias: str = ""
    note: str = ""


class LeftOut(Exception):
    """Why a task cannot be brought in."""
