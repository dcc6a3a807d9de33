"""Replies that were made elsewhere, for `run --replies MODEL=FILE`."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import cast

from attrs import evolve

from ...events.errors import InputError
from ...events.model import Model
from ...events.plan import Plan
from ...events.ranges import Identifier
from .files import read_records
from .shape import Document, Place, structure, suggestion

_ID_KEYS = ("task_id", "id", "name")
_REPLY_KEYS = ("completion", "solution", "completions")


def with_generations(
    plan: Plan, files: Mapping[str, Path | str], known: Collection[str], most: int | None
) -> Plan:
    """`known` has every id, also of tasks that were not selected. `most` caps the samples."""
    if len({cohort.extension for cohort in plan.cohorts.values()}) > 1:
        raise InputError(
            "--replies would score the same replies in several languages. "
            f"Choose theirs with --cohort: {', '.join(plan.cohorts)}."
        )
    for cohort, task in plan.pairs():
        if plan.task_for(cohort, task).first_attempt is not None:
            problem = f"--replies gives turn 1, but {task} has a `first_attempt`, which does too."
            raise InputError(f"{problem} Remove one of them.")
    imported: dict[str, dict[str, tuple[str, ...]]] = {}
    for model, path in files.items():
        replies = _read(Path(path), known)
        imported[model] = {id: tuple(replies[id][:most]) for id in plan.tasks if id in replies}
        if not imported[model]:
            raise InputError(f"{path}: holds no reply to any task of this run. Check the path.")
    samples = max(len(replies) for tasks in imported.values() for replies in tasks.values())
    return evolve(
        plan,
        settings=evolve(plan.settings, max_turns=1, samples=samples),
        models={name: Model(name, base_url="") for name in imported},
        imported=imported,
    )


def _read(path: Path, known: Collection[str]) -> dict[str, list[str]]:
    replies: dict[str, list[str]] = {}
    for where, data in read_records(path):
        place = Place(where)
        if not isinstance(data, dict):
            raise place.error('must be an object, such as {"task_id": 1, "completion": "..."}.')
        record = cast(Document, data)
        key = _first_of(_ID_KEYS, record, place)
        task = structure(record[key], Identifier, place / key)
        if task not in known:
            raise (place / key).error(f"is {task!r}, which is no task. {suggestion(task, known)}")
        key = _first_of(_REPLY_KEYS, record, place)
        texts = structure(record[key], str | tuple[str, ...], place / key)
        replies.setdefault(task, []).extend([texts] if isinstance(texts, str) else texts)
    return {task: texts for task, texts in replies.items() if texts}


def _first_of(keys: tuple[str, ...], record: Document, place: Place) -> str:
    for key in keys:
        if record.get(key) is not None:
            return key
    raise (place / keys[0]).error("is missing. Add it.")
