"""The files of an imported experiment."""

import json
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, cast

from ....events.errors import InputError
from ..shape import Document
from .found import Found, FoundCohort

TASKS = "tasks.jsonl"
REMARKS = "left-out.txt"


def task_document(parts: Sequence[Found], cohorts: Collection[FoundCohort]) -> Document:
    """One task, from what was found of it in each language."""
    document: Document = {"id": parts[0].id}
    by_extension = {cohort.extension: part for part in parts for cohort in part.cohorts}
    if len(parts) == 1 and len(by_extension) == len(cohorts):
        document |= parts[0].keys
    else:
        own = {extension: part.keys for extension, part in by_extension.items()}
        document |= {"description": "", "expected_stdout": ""}
        document["languages"] = {cohort.extension: own.get(cohort.extension) for cohort in cohorts}
    # A reference in a list of cases is in the first language.
    references = {part.cohorts[0].extension: part.reference for part in parts if part.reference}
    meta = {name: label for part in parts for name, label in part.meta.items()}
    extras = {"references": references, "meta": meta}
    return document | {key: value for key, value in extras.items() if value}


def write_experiment(
    out: Path,
    tasks: Sequence[Document],
    cohorts: Collection[FoundCohort],
    sources: Sequence[Path],
    remarks: Sequence[tuple[str, str]],
) -> Path:
    """Refuses before it writes anything, if a file is in the way."""
    files = {name: text for cohort in cohorts for name, text in cohort.files.items()}
    files[TASKS] = "".join(f"{json.dumps(task)}\n" for task in tasks)
    if remarks:
        files[REMARKS] = "".join(f"{name}: {reason}.\n" for name, reason in remarks)
    files["experiment.toml"] = _experiment(cohorts, sources)
    for path in (out / name for name in files):
        if path.exists() or path.is_symlink():
            raise InputError(
                f"{path} already exists, and import never overwrites. Name a new --out."
            )
    for name, text in files.items():
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_text(text, encoding="utf-8", errors="replace")
    return out / "experiment.toml"


def _experiment(cohorts: Collection[FoundCohort], sources: Sequence[Path]) -> str:
    # Published scores are those of one attempt, unless the benchmark says otherwise.
    settings: Document = {"tasks": TASKS, "max_turns": 1}
    for cohort in cohorts:
        settings |= cohort.settings
    names = ", ".join(ascii(source.resolve().name)[1:-1] for source in sources)
    sections = [f"# Imported from {names}.\n{_lines(settings)}"]
    for cohort in cohorts:
        keys = cohort.keys | cohort.alone if len(cohorts) == 1 else cohort.keys
        sections.append(f"[cohorts.{cohort.name}]\n{_lines(keys)}")
    return "\n".join(sections)


def _lines(table: Document) -> str:
    return "".join(f"{key} = {_toml(value)}\n" for key, value in table.items())


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        pairs = cast(Document, value).items()
        return f"{{ {', '.join(f'{_key(key)} = {_toml(each)}' for key, each in pairs)} }}"
    if isinstance(value, list):
        items = [_toml(each) for each in cast(list[Any], value)]
        if any(item.startswith("{") for item in items):
            return "[\n" + "".join(f"    {item},\n" for item in items) + "]"
        return f"[{', '.join(items)}]"
    return json.dumps(value)


def _key(key: str) -> str:
    return key if re.fullmatch(r"\w+", key) else json.dumps(key)
