"""Telling what a source is, and reading its tasks."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple, cast

from ....events.errors import InputError
from ..files import read_records
from ..shape import Document, Place
from . import cases, exercism, functions
from .found import FieldNames, Found, FoundCohort, LeftOut


class Entry(NamedTuple):
    """One task of a source. `read` raises LeftOut or InputError if it cannot be brought in."""

    name: str
    read: Callable[[], Found]


def entries(source: Path, layout: FieldNames) -> Iterator[Entry]:
    if source.is_dir():
        folders = list(exercism.exercises(source))
        if not folders:
            raise InputError(f"{source}: holds no Exercism exercise. For other sets, name files.")
        for folder in folders:
            yield Entry(str(folder.relative_to(source.parent)), partial(exercism.exercise, folder))
        return
    forms = cache(partial(cases.forms_for, source, layout))
    for number, (where, record) in enumerate(_records(source, layout), 1):
        yield Entry(_name(where, record), partial(_read, record, layout, forms, number))


def _read(
    data: object, layout: FieldNames, forms: Callable[[], tuple[FoundCohort, ...]], number: int
) -> Found:
    if not isinstance(data, dict):
        raise LeftOut("it is not an object")
    record, place = cast(Document, data), Place("its data")
    if not (layout.cases_field or layout.input_field or layout.output_field):
        if functions.is_mbpp(record):
            return functions.mbpp(record, place)
        if functions.is_a_function(record):
            return functions.function(record, place, next(iter(layout.languages), "python"))
    return cases.with_cases(record, place, layout, forms(), number)


def _records(source: Path, layout: FieldNames) -> list[tuple[str, Any]]:
    """A file that is one object may hold the tasks in a list, or by their ids."""
    records = list(read_records(source))
    if not records:
        raise InputError(f"{source}: holds no tasks. Check the path.")
    if len(records) > 1 or not isinstance(records[0][1], dict):
        return records
    document = cast(Document, records[0][1])
    if all(isinstance(value, dict) for value in document.values()):
        return [(f"{source} `{id}`", {"id": id} | task) for id, task in document.items()]
    is_described = cases.has_a_description(document, layout)

    def is_a_task(item: Any) -> bool:
        """And not a case of the one task that the file holds."""
        return item.__class__ is dict and (
            not is_described or cases.has_a_description(item, layout)
        )

    return [
        (f"{source} `{key}` item {number}", item)
        for key, items in document.items()
        if items.__class__ is list and any(map(is_a_task, items))
        for number, item in enumerate(items, 1)
    ] or records


def _name(where: str, record: Any) -> str:
    keys = ("task_id", "id", "name") if record.__class__ is dict else ()
    return next((f"{where} ({record[key]})" for key in keys if key in record), where)
