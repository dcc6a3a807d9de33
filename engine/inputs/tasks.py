"""Tasks, from a folder of `*.task.json` files or from one JSONL file, and their references."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from attrs import evolve, frozen

from ...events.codec import digest
from ...events.cohort import Cohort
from ...events.errors import InputError
from ...events.plan import Settings
from ...events.task import Task
from .files import MB, TASK_LIMIT, read_json, read_json_lines
from .names import check_files, check_name
from .shape import Place, structure


@frozen
class TaskSet:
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

    def reference(self, task: Task, extension: str) -> Path | None:
        """`task` is in the cohort's language."""
        named = task.reference_solution
        if named and named.endswith(f".{extension}"):
            if not (self.folder / named).is_file():
                problem = f"names {self.folder / named}, which is not a file. Correct it."
                raise (self.places[task.id] / "reference_solution").error(problem)
            return self.folder / named
        usual = f"{task.id}.reference.{extension}"
        return self.folder / usual if usual in self.file_names else None


def load_tasks(path: Path) -> TaskSet:
    folder = path if path.is_dir() else path.parent
    file_names = frozenset(entry.name for entry in folder.iterdir())
    tasks: dict[str, Task] = {}
    places: dict[str, Place] = {}
    for where, data in _documents(path, file_names):
        place = Place(where)
        task = structure(data, Task, place)
        check_name(task.id, place / "id")
        if task.id in tasks:
            other = places[task.id].source
            raise (place / "id").error(f"is {task.id!r}, as in {other}. Give each task its own.")
        tasks[task.id], places[task.id] = evolve(task, digest=digest(task.content)), place
    if not tasks:
        raise InputError(f"{path}: no tasks found. Add *.task.json files, or name a JSONL file.")
    strays = tuple(_strays(path, file_names)) if path.is_dir() else ()
    return TaskSet(dict(sorted(tasks.items())), places, folder, file_names, strays)


def check_fit(task: Task, cohort: Cohort, settings: Settings, place: Place) -> None:
    """Refuse a task, in the cohort's language, that would give a misleading result."""
    names = [cohort.program, *cohort.files]
    for key, files in (("files", task.files), ("hidden_files", task.hidden_files)):
        if files:
            names += files
            check_files(names, place / key)
    if any(PurePosixPath(name) == PurePosixPath(cohort.program) for name in task.hidden_files):
        problem = f"would replace the model's program, {cohort.program}. Rename that file."
        raise (place / "hidden_files").error(problem)
    outputs = [task.expected_stdout, *(case.expected_stdout for case in task.cases)]
    if task.hidden_files and isinstance(settings.match, str) and not "".join(outputs).strip():
        raise (place / "expected_stdout").error(
            "is empty, so a program that exits before the tests have run would pass. "
            "Have the driver print a line after its last test, and expect that."
        )
    if any(len(output.encode()) > settings.limits.output_mb * MB for output in outputs):
        problem = "is longer than a program may print. Raise `limits.output_mb`."
        raise (place / "expected_stdout").error(problem)


def _strays(folder: Path, file_names: frozenset[str]) -> Iterator[Path]:
    for name in sorted(file_names):
        is_known = name.endswith(".task.json") or name.startswith(".") or ".reference." in name
        if not is_known and name.lower().endswith((".json", ".txt")) and (folder / name).is_file():
            with (folder / name).open("rb") as file:
                if b'"expected_stdout"' in file.read(MB):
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
        yield from read_json_lines(path)
