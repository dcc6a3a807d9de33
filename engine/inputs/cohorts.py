"""The `[cohorts.NAME]` tables of an experiment file."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from attrs import evolve

from ...events.cohort import Cohort
from ...events.errors import InputError
from ...events.plan import Settings
from .files import read_text
from .inheritance import inherited, with_preset
from .names import check_files, check_name
from .prompts import placeholders_of
from .shape import Document, Place, fields_of, refuse_unknown, structure, suggestion
from .specs import Spec

KEYS = (*fields_of(Cohort), "like", "without")
_OWN_CLASSES = ("runtime", "output", "no_code", "truncated", "compiler_crash")


class CohortSet(NamedTuple):
    """Each cohort with its spec and files read, and what that spec was made from."""

    cohorts: dict[str, Cohort]
    specs: dict[str, Spec]

    def ablated(self, name: str) -> dict[str, Cohort]:
        """This cohort, and one more for each section of its spec."""
        from .ablation import ablations

        if name not in self.cohorts:
            raise InputError(f"--ablate {name} is not a cohort. {suggestion(name, self.cohorts)}")
        whole = self.cohorts[name]
        return {name: whole} | ablations(name, whole, self.specs[name], self.cohorts)

    def spec_parts(self, names: Collection[str]) -> dict[str, str]:
        """The digest of each file that went into the specs of these cohorts, by its path."""
        specs = (spec for name, spec in self.specs.items() if name in names)
        return {path: digest for spec in specs for path, digest in spec.digests.items()}


def read_cohorts(tables: object, here: Path, place: Place) -> CohortSet:
    written = structure(tables, dict[str, Document], place)
    if not written:
        raise place.error("is missing. Add a [cohorts.NAME] table.")
    for name, table in written.items():
        check_name(name, place / name)
        _check_keys(table, place / name)
    cohorts: dict[str, Cohort] = {}
    specs: dict[str, Spec] = {}
    for name, own in inherited(written, place):
        table = with_preset(own, place / name)
        cohort = _cohort(table, here, place / name)
        specs[name] = _spec(table, here, place / name)
        cohorts[name] = specs[name].given_to(cohort)
    return CohortSet({name: cohorts[name] for name in written}, specs)


def _check_keys(table: Document, place: Place) -> None:
    for key in table:
        if key in fields_of(Settings) and key not in KEYS:
            raise (place / key).error("is for the whole experiment. Move it to the top.")
    refuse_unknown(table, KEYS, place)


def _cohort(table: Document, here: Path, place: Place) -> Cohort:
    """All but its spec."""
    for key in ("spec", "extension", "run"):
        if key not in table:
            raise (place / key).error('is missing. Add it, or a preset such as `language = "c"`.')
    given = {key: value for key, value in table.items() if key in fields_of(Cohort)}
    cohort = structure(given | {"spec": ""}, Cohort, place)
    extension = cohort.extension.removeprefix(".")
    check_name(extension, place / "extension")
    program = cohort.program or f"prog.{extension}"
    check_files([program], place / "program")
    check_files([program, *cohort.files], place / "files")
    _check_commands(cohort, place)
    _check_patterns(cohort, place)
    _check_examples(cohort, place)
    files = {to: _text_at(path, here, place / "files" / to) for to, path in cohort.files.items()}
    return evolve(
        cohort,
        extension=extension,
        program=program,
        files=files,
        placeholders=placeholders_of(cohort.prompt, place / "prompt"),
    )


def _spec(table: Document, here: Path, place: Place) -> Spec:
    paths = _one_or_more(table["spec"], place / "spec")
    if not paths:
        raise (place / "spec").error("is empty. Name a file.")
    spec = Spec.of([(located(path, here), _text_at(path, here, place / "spec")) for path in paths])
    left_out = _one_or_more(table.get("without", ()), place / "without")
    return spec.less_named(left_out, place / "without")


def _one_or_more(value: object, place: Place) -> tuple[str, ...]:
    given: str | tuple[str, ...] = structure(value, str | tuple[str, ...], place)
    return (given,) if isinstance(given, str) else given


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
    if isinstance(cohort.match, tuple):
        commands[place / "match"] = cohort.match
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


def _check_patterns(cohort: Cohort, place: Place) -> None:
    patterns = {place / "strip" / number: pattern for number, pattern in enumerate(cohort.strip)}
    patterns[place / "error_pattern"] = cohort.error_pattern or ""
    patterns[place / "crash_pattern"] = cohort.crash_pattern or ""
    for at, pattern in patterns.items():
        try:
            re.compile(pattern)
        except (re.error, OverflowError, RecursionError) as error:
            raise at.error(f"is not a regular expression: {error}.") from error
    if cohort.crash_pattern and re.search(cohort.crash_pattern, ""):
        problem = "matches even no output, so every failure would be a crash. Narrow it."
        raise (place / "crash_pattern").error(problem)


def _check_examples(cohort: Cohort, place: Place) -> None:
    for number, example in enumerate(cohort.examples):
        for key, text in (("user", example.user), ("assistant", example.assistant)):
            if not text.strip():
                problem = "is blank, and providers refuse an empty message. Write its text."
                raise (place / "examples" / number / key).error(problem)
