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


def entries(source: Path, fields: FieldNames) -> Iterator[Entry]:
    if source.is_dir():
        folders = list(exercism.exercises(source))
        if not folders:
            raise InputError(f"{source}: holds no Exercism exercise. For other sets, name files.")
        for folder in folders:
            yield Entry(str(folder.relative_to(source.parent)), partial(exercism.exercise, folder))
        return
    cohorts = cache(partial(cases.cohorts_for, source, fields))
    for number, (where, record) in enumerate(_records(source, fields), 1):
        yield Entry(_name(where, record), partial(_read, record, fields, cohorts, number))


def _read(
    data: object, fields: FieldNames, cohorts: Callable[[], tuple[FoundCohort, ...]], number: int
) -> Found:
    if not isinstance(data, dict):
        raise LeftOut("it is not an object")
    record, place = cast(Document, data), Place("its data")
    if not (fields.cases_field or fields.input_field or fields.output_field):
        if functions.is_mbpp(record):
            return functions.mbpp(record, place)
        if functions.is_a_function(record):
            return functions.function(record, place, next(iter(fields.languages), "python"))
    return cases.with_cases(record, place, fields, cohorts(), number)


def _records(source: Path, fields: FieldNames) -> list[tuple[str, Any]]:
    """A file that is one object may hold the tasks in a list, or by their ids."""
    records = list(read_records(source, decimals=str))  # An output of 2.50 is not one of 2.5.
    if not records:
        raise InputError(f"{source}: holds no tasks. Check the path.")
    if len(records) > 1 or not isinstance(records[0][1], dict):
        return records
    document = cast(Document, records[0][1])
    if all(isinstance(value, dict) for value in document.values()):
        return [(f"{source} `{id}`", {"id": id} | task) for id, task in document.items()]
    is_described = cases.has_a_description(document, fields)

    def is_a_task(item: object) -> bool:
        """And not a case of the one task that the file holds."""
        if not isinstance(item, dict):
            return False
        return not is_described or cases.has_a_description(cast(Document, item), fields)

    lists: dict[str, list[Any]] = {k: v for k, v in document.items() if isinstance(v, list)}
    return [
        (f"{source} `{key}` item {number}", item)
        for key, items in lists.items()
        if any(map(is_a_task, items))
        for number, item in enumerate(items, 1)
    ] or records


def _name(where: str, record: Any) -> str:
    keys = ("task_id", "id", "name") if isinstance(record, dict) else ()
    return next((f"{where} ({record[key]})" for key in keys if key in record), where)
