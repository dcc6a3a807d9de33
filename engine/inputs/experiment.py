"""An experiment file, with the flags that override it, as a plan."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, TypeVar

from attrs import evolve, frozen

from ...events.cohort import Cohort
from ...events.errors import InputError
from ...events.model import Model
from ...events.plan import Plan, Settings, Sources
from ...events.task import Submission, Task
from ..paths import portable
from .changes import Changes, changed_settings, model_changes
from .cohorts import located, read_cohorts
from .files import read_toml
from .models import load_models
from .shape import Document, Place, fields_of, refuse_unknown, structure, suggestion
from .tasks import TaskSet, check_fit, load_tasks

T = TypeVar("T")
References = dict[tuple[str, str], Submission]  # By cohort and task.
MAX_CONVERSATIONS = 2_000_000
_SECTIONS = ("tasks", "cohorts", "models")


class Overrides(Changes, total=False):
    """What `run` can override. `cohorts` and `tasks` select by name or by a pattern with `*`."""

    samples: int | None
    max_turns: int | None
    show_expected: bool | None
    stop_early: bool | None
    margin: float | None
    ablate: str | None
    mock: Path | str | None
    replies: Mapping[str, Path | str] | None
    cohorts: Sequence[str]
    tasks: Sequence[str]


@frozen
class Experiment:
    """`references` are by cohort and task. `strays` look like tasks, but are not named so."""

    plan: Plan
    references: References
    strays: tuple[Path, ...] = ()


def load_experiment(
    path: Path, overrides: Overrides, document: Document | None = None
) -> Experiment:
    """`document` stands in for the file's content, for a preset that has edited it."""
    path = path / "experiment.toml" if path.is_dir() else path
    here, place = path.parent, Place(str(path))
    data = read_toml(path) if document is None else document
    refuse_unknown(data, (*_SECTIONS, *fields_of(Settings)), place)
    settings = structure({k: v for k, v in data.items() if k not in _SECTIONS}, Settings, place)
    settings = changed_settings(settings, overrides)
    if not settings.match:
        raise (place / "match").error('is empty. Give "exact", "trim", "tokens" or a command.')

    written = read_cohorts(data.get("cohorts", {}), here, place / "cohorts")
    if settings.baseline not in (None, *written.cohorts):
        hint = suggestion(str(settings.baseline), written.cohorts)
        raise (place / "baseline").error(f"is {settings.baseline!r}, which is no cohort. {hint}")
    cohorts = _selected(written.cohorts, overrides.get("cohorts"), "--cohort")
    if ablated := overrides.get("ablate"):
        cohorts |= written.ablated(ablated)
    rules = {cohort.match or settings.match for cohort in written.cohorts.values()}
    if settings.tolerance and "tokens" not in rules:
        raise (place / "tolerance").error('has no effect. Add match = "tokens".')

    tasks_path = located(structure(data.get("tasks", "tasks"), str, place / "tasks"), here)
    if not tasks_path.exists():
        raise (place / "tasks").error(f"names {tasks_path}, which does not exist. Correct it.")
    task_set = load_tasks(tasks_path)
    _check_languages(task_set, written.cohorts)
    tasks = _selected(task_set.tasks, overrides.get("tasks"), "--task")
    if overrides.get("tasks") and not overrides.get("cohorts"):
        cohorts = _with_work(cohorts, tasks) or cohorts
    if settings.baseline not in cohorts:
        settings = evolve(settings, baseline=None)

    mock, replies = overrides.get("mock"), overrides.get("replies") or {}
    if replies:
        from .generations import with_generations

        _refuse_with_replies(overrides)
        plan = Plan(settings, {}, cohorts, tasks)
        plan = with_generations(plan, replies, task_set.tasks, overrides.get("samples"))
    else:
        plan = Plan(settings, _models(data, overrides, here, place), cohorts, tasks)

    references = _references(plan, task_set, place)
    answers = [path, tasks_path, *(Path(file) for file in (mock, *replies.values()) if file)]
    answers += [file for file in task_set.all_references() if file.parent != tasks_path]
    sources = Sources(
        here=portable(here),
        spec_parts=written.spec_parts(cohorts),
        answers=tuple(dict.fromkeys(map(portable, answers))),
    )
    plan = evolve(plan, tasks=_with_references(plan, references), sources=sources)
    if mock:
        from .mock import load_mock

        plan = evolve(plan, mock=load_mock(Path(mock)))
    return Experiment(plan, references, task_set.strays)


def _models(data: Document, overrides: Overrides, here: Path, place: Place) -> dict[str, Model]:
    mock = overrides.get("mock")
    tables = structure(data.get("models", {}), dict[str, Any], place / "models")
    wanted = list(overrides.get("models") or (["mock"] if mock and not tables else []))
    changes = model_changes(overrides)
    return load_models(tables, here, place / "models", wanted, changes, is_scripted=bool(mock))


def _refuse_with_replies(overrides: Overrides) -> None:
    flags = {
        "--mock": overrides.get("mock"),
        "--model": overrides.get("models"),
        "--base-url": overrides.get("base_url"),
        "--set, --max-tokens and the like": model_changes(overrides),
        "--max-turns": overrides.get("max_turns") not in (None, 1),
    }
    for flag, is_given in flags.items():
        if is_given:
            raise InputError(f"--replies asks no model, and has one turn. Leave out {flag}.")


def _selected(named: dict[str, T], patterns: Sequence[str] | None, flag: str) -> dict[str, T]:
    matched: set[str] = set()
    for pattern in patterns or ():
        found = [pattern] if pattern in named else [n for n in named if fnmatchcase(n, pattern)]
        if not found:
            raise InputError(f"{flag} {pattern} matches nothing. {suggestion(pattern, named)}")
        matched.update(found)
    return {name: value for name, value in named.items() if name in matched or not patterns}


def _with_work(cohorts: dict[str, Cohort], tasks: dict[str, Task]) -> dict[str, Cohort]:
    return {
        name: cohort
        for name, cohort in cohorts.items()
        if any(task.applies_to(cohort.extension) for task in tasks.values())
    }


def _check_languages(task_set: TaskSet, cohorts: dict[str, Cohort]) -> None:
    """Other languages may be listed, but a cohort's name is surely meant as its extension."""
    extensions = {cohort.extension for cohort in cohorts.values()}
    for task in task_set.tasks.values():
        for language in {*task.languages, *task.references} - extensions:
            meant = cohorts[language].extension if language in cohorts else language.lstrip(".")
            if meant in extensions:
                key = "languages" if language in task.languages else "references"
                at = task_set.places[task.id] / key / language
                raise at.error(f"must be named by its extension. Write `{meant}`.")


def _references(plan: Plan, task_set: TaskSet, place: Place) -> References:
    """Also checks each task against each cohort that it applies to."""
    pairs = list(plan.pairs())
    if idle := plan.cohorts.keys() - {cohort for cohort, _ in pairs}:
        raise (place / "cohorts" / min(idle)).error("has no task that applies to it. Remove it.")
    planned = sum(plan.samples_of(model, task) for _, task in pairs for model in plan.models)
    if planned > MAX_CONVERSATIONS:
        problem = f"plans more than the limit of {MAX_CONVERSATIONS:,} conversations. Split it."
        raise place.error(problem)
    references: References = {}
    for name, task_id in pairs:
        cohort, task = plan.cohorts[name], plan.task_for(name, task_id)
        if _lacks_its_tests(task, plan.tasks[task_id]):
            problem = f"has no tests for {cohort.extension}. Add them, or null to leave it out."
            raise (task_set.places[task_id] / "languages").error(problem)
        check_fit(task, cohort, plan.settings, task_set.places[task_id])
        if (reference := task_set.reference(task, cohort.extension)) is not None:
            references[name, task_id] = reference
    return references


def _lacks_its_tests(task: Task, in_all_languages: Task) -> bool:
    """With no tests and no expected output, any silent program would pass."""
    if task.is_driven or task.expected_stdout or task.cases:
        return False
    variants = filter(None, in_all_languages.languages.values())
    return any(each.test or each.hidden_files or each.expected_stdout for each in variants)


def _with_references(plan: Plan, references: References) -> dict[str, Task]:
    """So that the log holds them, and tasks that are made from the log keep them."""
    by_task: dict[str, dict[str, Submission]] = {task_id: {} for task_id in plan.tasks}
    for (cohort, task_id), reference in references.items():
        by_task[task_id][plan.cohorts[cohort].extension] = reference
    return {name: evolve(task, references=by_task[name]) for name, task in plan.tasks.items()}
