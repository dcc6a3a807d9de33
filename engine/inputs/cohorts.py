"""The `[cohorts.NAME]` tables of an experiment file."""

import re
from pathlib import Path
from typing import Any

from attrs import evolve

from ...events.codec import digest
from ...events.cohort import Cohort
from ...events.errors import InputError
from ...events.plan import Settings
from .files import read_text
from .names import check_files, check_name
from .shape import Place, fields_of, structure

_OWN_CLASSES = ("runtime", "output", "no_code", "truncated", "compiler_crash")


def load_cohorts(tables: object, here: Path, place: Place) -> dict[str, tuple[Cohort, Path]]:
    named: dict[str, Any] = structure(tables, dict[str, Any], place)
    if not named:
        raise place.error("is missing. Add a [cohorts.NAME] table.")
    return {name: _load_cohort(name, table, here, place / name) for name, table in named.items()}


def _load_cohort(name: str, table: object, here: Path, place: Place) -> tuple[Cohort, Path]:
    """The cohort, with its spec and files read, and the path of that spec."""
    check_name(name, place)
    for_all_cohorts = fields_of(Settings).keys() - fields_of(Cohort).keys()
    if misplaced := for_all_cohorts.intersection(structure(table, dict[str, Any], place)):
        raise (place / min(misplaced)).error("is for the whole experiment. Move it to the top.")
    cohort = structure(table, Cohort, place)
    extension = cohort.extension.removeprefix(".")
    check_name(extension, place / "extension")
    program = cohort.program or f"prog.{extension}"
    check_files([program], place / "program")
    check_files([program, *cohort.files], place / "files")
    _check_commands(cohort, place)
    if "{description}" not in cohort.prompt:
        raise (place / "prompt").error("leaves out the task. Put {description} in it.")
    try:
        re.compile(cohort.error_pattern or "")
    except re.error as error:
        raise (place / "error_pattern").error(f"is not a regular expression: {error}.") from error
    spec = _text_at(cohort.spec, here, place / "spec")
    files = {to: _text_at(path, here, place / "files" / to) for to, path in cohort.files.items()}
    complete = evolve(
        cohort,
        spec=spec,
        spec_digest=digest(spec),
        extension=extension,
        program=program,
        files=files,
    )
    return complete, located(cohort.spec, here)


def located(path: str, here: Path) -> Path:
    """A path of an experiment file, which is relative to that file."""
    path = path.removeprefix("{here}/")
    return Path(path).expanduser() if path.startswith("~/") else here / path


def _text_at(path: str, here: Path, place: Place) -> str:
    try:
        return read_text(located(path, here))
    except InputError as error:
        raise place.error(f"names {error}") from error


def _check_commands(cohort: Cohort, place: Place) -> None:
    commands = {place / "run": cohort.run}
    for number, stage in enumerate(cohort.stages):
        at = place / "stages" / number
        commands[at / "command"] = stage.command
        if stage.name in _OWN_CLASSES or not stage.name.strip() or ";" in stage.name:
            problem = f"is an error class, so it cannot be {stage.name!r}. Choose another name."
            raise (at / "name").error(problem)
    for at, command in commands.items():
        if not command or not command[0]:
            raise at.error('is empty. Give a program and its arguments, such as ["cc", "prog.c"].')
    settings = {
        place / "env": (*cohort.env, *cohort.env.values()),
        place / "version": cohort.version,
        place / "uses": cohort.uses,
        place / "writable": cohort.writable,
    }
    for at, words in (commands | settings).items():
        if any("\0" in word for word in words):
            raise at.error("holds a NUL character. Remove it.")
    for variable in cohort.env:
        if not variable or "=" in variable:
            raise (place / "env").error(f"has {variable!r}, which cannot name a variable.")
