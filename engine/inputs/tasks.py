"""Tasks, from a folder of `*.task.json` files or from one file of many, and their references."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple, cast

from attrs import evolve

from ...events.codec import digest
from ...events.cohort import Cohort
from ...events.errors import InputError
from ...events.plan import Settings
from ...events.task import Submission, Task
from ..checks.drivers import objection
from .files import MB, TASK_LIMIT, read_json, read_records, read_text
from .instructions import with_instructions
from .names import check_files, check_id
from .shape import Document, Place, structure


class TaskSet(NamedTuple):
    """`folder` is where references lie; `places` says where each task was written."""

    tasks: dict[str, Task]
    places: dict[str, Place]
    folder: Path
    file_names: frozenset[str]
    strays: tuple[Path, ...]

    def all_references(self) -> Iterator[Path]:
        """Whatever the cohort, and whether or not the task is selected."""
        yield from (self.folder / name for name in sorted(self.file_names) if ".reference." in name)
        for task in self.tasks.values():
            named = (each and each.reference_solution for each in (task, *task.languages.values()))
            yield from (self.folder / name for name in named if name)

    def reference(self, task: Task, extension: str) -> Submission | None:
        """`task` is in the cohort's language. A reference of several files is a folder."""
        place = self.places[task.id]
        if extension in task.references:
            return _fitted(task.references[extension], task, place / "references" / extension)
        named = task.reference_solution
        usual = f"{task.id}.reference.{extension}".replace("/", "_")
        if named and named.endswith(f".{extension}"):
            path = self.folder / named
            if not path.exists():
                problem = f"names {path}, which is not a file. Correct it."
                raise (place / "reference_solution").error(problem)
        elif usual in self.file_names:
            path = self.folder / usual
        else:
            return None
        if not path.is_dir():
            return _fitted(read_text(path), task, place / "reference_solution")
        present = [name for name in task.solution_files if (path / name).exists()]
        if not present:
            raise InputError(f"{path}: holds none of the `solution_files` of {task.id}. Add them.")
        return {name: read_text(path / name) for name in present}


def load_tasks(path: Path) -> TaskSet:
    folder = path if path.is_dir() else path.parent
    file_names = frozenset(entry.name for entry in folder.iterdir())
    tasks: dict[str, Task] = {}
    places: dict[str, Place] = {}
    for where, data in _documents(path, file_names):
        place = Place(where)
        task = parse_task(data, place)
        if task.id in tasks:
            other = places[task.id].source
            raise (place / "id").error(f"is {task.id!r}, as in {other}. Give each task its own.")
        tasks[task.id], places[task.id] = evolve(task, digest=digest(task.content)), place
    if not tasks:
        raise InputError(f"{path}: no tasks found. Add *.task.json files, or name a JSONL file.")
    strays = tuple(_strays(path, file_names)) if path.is_dir() else ()
    return TaskSet(dict(sorted(tasks.items())), places, folder, file_names, strays)


def parse_task(data: object, place: Place) -> Task:
    if isinstance(data, dict):
        data = _with_defaults(cast(Document, data))
    task = structure(data, Task, place)
    check_id(task.id, place / "id")
    return with_instructions(task)


def check_fit(task: Task, cohort: Cohort, settings: Settings, place: Place) -> None:
    """Refuse a task, in the cohort's language, that would give a misleading result."""
    written = task.solution_files or (cohort.program,)
    names = [*cohort.files] if task.solution_files else [cohort.program, *cohort.files]
    for key in ("solution_files", "files", "hidden_files"):
        if files := getattr(task, key):
            names += files
            check_files(names, place / key)
    paths = {PurePosixPath(name): name for name in written}
    if len(paths) < len(written):
        raise (place / "solution_files").error("names a file twice. Remove one.")
    for name in task.hidden_files:
        if clash := paths.get(PurePosixPath(name)):
            problem = f"would replace the model's program, {clash}. Rename that file."
            raise (place / "hidden_files").error(problem)
    attempt = task.first_attempt
    if attempt is not None and _fitted(attempt, task, place / "first_attempt") != attempt:
        raise (place / "first_attempt").error("must give its text by the name of its file.")
    if refused := objection(task, cohort, settings):
        raise (place / refused.key).error(refused.problem)
    outputs = [task.expected_stdout, *(case.expected_stdout for case in task.cases)]
    if any(len(output.encode()) > settings.limits.output_mb * MB for output in outputs):
        problem = "is longer than a program may print. Raise `limits.output_mb`."
        raise (place / "expected_stdout").error(problem)


def _with_defaults(data: Document) -> Document:
    """Tests stand in for `expected_stdout`, and a `prefix` for the description."""
    given = {key: value for key, value in data.items() if value is not None}
    languages = given.get("languages")
    variants: list[Any] = [*cast(Document, languages).values()] if type(languages) is dict else []
    tables = [given, *(cast(Document, each) for each in variants if isinstance(each, dict))]
    keys = {key for table in tables for key, value in table.items() if value}
    if keys & {"test", "hidden_files"}:
        given.setdefault("expected_stdout", "")
    if "prefix" in keys:
        given.setdefault("description", "")
    return given


def _fitted(submission: Submission, task: Task, place: Place) -> Submission:
    """In the form that the task asks for: one program, or files by name."""
    if isinstance(submission, str):
        if len(task.solution_files) > 1:
            raise place.error("is one text, but the task has several `solution_files`. Give each.")
        return {task.solution_files[0]: submission} if task.solution_files else submission
    if strangers := submission.keys() - set(task.solution_files):
        raise place.error(f"has {min(strangers)!r}, which is not in `solution_files`. Correct it.")
    return submission


def _strays(folder: Path, file_names: frozenset[str]) -> Iterator[Path]:
    for name in sorted(file_names):
        is_known = name.endswith(".task.json") or name.startswith(".") or ".reference." in name
        if not is_known and name.lower().endswith((".json", ".txt")) and (folder / name).is_file():
            with (folder / name).open("rb") as file:
                if re.search(rb'"(expected_stdout|entry_point|hidden_files)"', file.read(MB)):
                    yield folder / name


def _documents(path: Path, file_names: frozenset[str]) -> Iterator[tuple[str, Any]]:
    if path.is_dir():
        # A leading dot marks an editor's or a file manager's own file.
        for name in sorted(file_names):
            if name.endswith(".task.json") and not name.startswith("."):
                yield str(path / name), read_json(path / name, TASK_LIMIT)
    elif path.name.endswith(".task.json"):
        yield str(path), read_json(path, TASK_LIMIT)
    else:
        yield from read_records(path)
