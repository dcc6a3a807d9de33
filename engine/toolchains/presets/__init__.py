"""The bundled languages. Each is a data file here, with the keys that a user could have written."""

import os
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

from ....events.errors import InputError

KNOWN_GOOD_OUTPUT = "ok\n"
_FOLDER = Path(__file__).parent


class Preset(NamedTuple):
    """`keys` is a `[cohorts.NAME]` table, with absolute paths for its `spec` and `files`.

    `install` says where the toolchain can be had. `known_good` is a program that prints
    KNOWN_GOOD_OUTPUT, and uses enough of the standard library to warm a build cache.
    """

    name: str
    title: str
    install: str
    known_good: str
    keys: dict[str, Any]

    @property
    def tools(self) -> list[str]:
        """The executables that must be on PATH."""
        commands = [stage["command"] for stage in self.keys["stages"]]
        commands += [self.keys["run"], self.keys["version"]]
        return list(dict.fromkeys(first for first, *_ in commands if "/" not in first))


def preset_names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.toml"))


def load_preset(language: str, program: str = "") -> Preset:
    """By its name or a fence tag, in any case. Its commands name `program`, if that is given."""
    name = _name_of(language)
    data = _read(name)
    keys = data["cohort"]
    program = program or f"prog.{keys['extension']}"

    def filled(command: list[str]) -> list[str]:
        stem = os.path.splitext(program)[0]
        return [word.replace("{program}", program).replace("{stem}", stem) for word in command]

    keys["stages"] = [{**stage, "command": filled(stage["command"])} for stage in keys["stages"]]
    keys["run"] = filled(keys["run"])
    keys["spec"] = str(_FOLDER / f"{name}.md")
    keys["files"] = {to: str(_FOLDER / path) for to, path in keys.get("files", {}).items()}
    return Preset(name, data["title"], data["install"], data["known_good"], keys)


def _name_of(language: str) -> str:
    names, wanted = preset_names(), language.lower()
    if wanted in names:
        return wanted
    for name in names:
        if wanted in _read(name)["cohort"]["tags"]:
            return name
    raise InputError(
        f"there is no bundled language called {language!r}. Choose one of {', '.join(names)}, "
        "or leave it out and give `spec`, `extension` and `run`."
    )


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((_FOLDER / f"{name}.toml").read_text(encoding="utf-8"))
