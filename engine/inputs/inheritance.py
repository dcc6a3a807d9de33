"""The keys that a cohort takes from another (`like`) and from a preset (`language`)."""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from ...events.cohort import Stage
from ...events.errors import InputError
from .shape import Document, Place, structure, suggestion

_MERGED = ("env", "files")


def inherited(tables: dict[str, Document], place: Place) -> Iterator[tuple[str, Document]]:
    """Each comes after the one that it is like, so that a fault is met where it was written."""
    parents = {name: _parents(name, tables, place / name / "like") for name in tables}
    try:
        order = list(TopologicalSorter(parents).static_order())
    except CycleError as error:
        circle = error.args[1][::-1]
        problem = f"leads in a circle: {' is like '.join(circle)}. Spell one of them out."
        raise (place / circle[0] / "like").error(problem) from None
    complete: dict[str, Document] = {}
    for name in order:
        base = complete[parents[name][0]] if parents[name] else {}
        complete[name] = _overridden(base, tables[name], place / name)
        yield name, complete[name]


def with_preset(table: Document, place: Place) -> Document:
    language = structure(table.get("language", ""), str, place / "language")
    if not language:
        return table
    from ..toolchains.presets import load_preset

    program = structure(table.get("program", ""), str, place / "program")
    if extension := structure(table.get("extension", ""), str, place / "extension"):
        program = program or f"prog.{extension.removeprefix('.')}"
    try:
        preset = load_preset(language, program)
    except InputError as error:
        raise (place / "language").error(f"is not known: {error}") from error
    merged = _overridden(preset.keys, table, place) | {"language": preset.name}
    if "version" not in table and not _tools(preset.keys, place) <= _tools(merged, place):
        merged["version"] = []  # It would describe a tool that may not even be installed.
    return merged


def _parents(name: str, tables: dict[str, Document], place: Place) -> list[str]:
    if "like" not in tables[name]:
        return []
    parent = structure(tables[name]["like"], str, place)
    if parent not in tables:
        raise place.error(f"is {parent!r}, which is not a cohort. {suggestion(parent, tables)}")
    return [parent]


def _overridden(base: Document, own: Document, place: Place) -> Document:
    """A key replaces that of `base`, except that tables are merged entry by entry."""
    tables = {
        key: base[key] | structure(own[key], dict[str, str], place / key)
        for key in _MERGED
        if key in base and key in own
    }
    return base | own | tables


def _tools(table: Document, place: Place) -> set[str]:
    """What its commands need on PATH."""
    stages = structure(table["stages"], tuple[Stage, ...], place / "stages")
    run = structure(table["run"], tuple[str, ...], place / "run")
    commands = (run, *(stage.command for stage in stages))
    return {command[0] for command in commands if command and not command[0].startswith("./")}
