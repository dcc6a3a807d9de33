"""Exercism's exercises, run as Aider's benchmark runs them: two tries, with the tests' output."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from attrs import frozen

from ....events.errors import InputError
from ...toolchains.presets import load_preset
from ..files import TEXT_LIMIT, read_json, read_text
from ..shape import Document, Place, structure
from .found import Found, FoundCohort, LeftOut

_CONFIG = ".meta/config.json"
_DOCUMENTS = ("introduction.md", "instructions.md", "instructions.append.md")
_BY_PRODUCTS = {"target", "build", "__pycache__", "node_modules"}
_IS_A_TEST = re.compile(r"(^|/)tests/|_test\.\w+$")
_CATCH = ("test/catch.hpp", "test/tests-main.cpp")
_SPEC = """You solve exercises in {title}, using only its standard library.

Keep the names that the given files use, since tests call them. Reply with the whole text of each
file that you change. If you are then shown errors from the tests, correct the files: the tests are
right.
"""

_CXX = "c++ -std=c++17 -pthread"
_STRICT = "-Wall -Wextra -Wpedantic -Werror"  # As each exercise's CMakeLists.txt has it.
_CACHE = "~/.cache/xmodel-harness/catch"
# Catch's own main takes far longer to compile than any exercise, so it is kept.
_BUILD_TESTS = f"""set -e
main="$CATCH_CACHE/$( (c++ --version; cat test/*) | cksum | tr -d ' ').o"
[ -f "$main" ] || {{ {_CXX} -c test/tests-main.cpp -o "$main.$$"; mv "$main.$$" "$main"; }}
{_CXX} {_STRICT} -DEXERCISM_RUN_ALL_TESTS ./*_test.cpp ./*.o "$main" -o tests
"""
_COMMANDS: dict[str, Document] = {
    "py": {
        "stages": [],
        "run": ["python3", "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider"],
        "version": ["python3", "-m", "pytest", "--version"],
        "env": {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
    },
    "go": {
        "stages": [
            {"name": "compile", "command": ["go", "test", "-c", "-o", "tests"], "hidden": True}
        ],
        "run": ["./tests"],
    },
    "rs": {
        "stages": [{"name": "compile", "command": ["cargo", "build", "--offline", "--quiet"]}],
        "run": ["cargo", "test", "--offline", "--quiet", "--", "--include-ignored"],
    },
    "cpp": {
        "stages": [
            {"name": "compile", "command": ["sh", "-c", f"{_CXX} {_STRICT} -c ./*.cpp"]},
            {"name": "link", "command": ["sh", "build-tests.sh"], "timeout": 300, "hidden": True},
        ],
        "run": ["./tests"],
        "writable": [_CACHE],
        "env": {"CATCH_CACHE": _CACHE},
    },
}
_SECONDS = 180  # As Aider allows.


@frozen
class _Files:
    solution: tuple[str, ...]
    test: tuple[str, ...]
    example: tuple[str, ...]


def exercises(folder: Path) -> Iterator[Path]:
    return (config.parents[1] for config in sorted(folder.rglob(_CONFIG)))


def exercise(folder: Path) -> Found:
    place = Place(str(folder / _CONFIG))
    config = structure(read_json(folder / _CONFIG, TEXT_LIMIT), Document, place)
    listed = structure(config.get("files"), Document, place / "files")
    listed = {"example": listed.get("exemplar", [])} | listed
    kinds = ("solution", "test", "example")
    named = structure({kind: listed.get(kind) for kind in kinds}, _Files, place / "files")
    extension = PurePosixPath(named.solution[0]).suffix[1:] if named.solution else ""
    if extension not in _COMMANDS:
        raise LeftOut(f"exercises are read for {', '.join(_COMMANDS)}, and not for {extension}")
    documents = [folder / ".docs" / name for name in _DOCUMENTS]
    description = "\n\n".join(_text(path, folder).strip() for path in documents if path.exists())
    files = _files(folder)
    _refuse_the_unfit(files, f"{config.get('blurb')}\n{description}")
    hidden = {
        name: files.pop(name)
        for name in list(files)
        if name not in named.solution and (name in named.test or _IS_A_TEST.search(name))
    }
    if not (hidden and description):
        raise LeftOut("it has no tests, or no instructions")
    shared = {name: files.pop(name) for name in _CATCH if name in files}
    crates = _crates(_text(path, folder) for path in folder.glob(".meta/Cargo-example.toml"))
    return Found(
        folder.resolve().name,
        {
            "description": description,
            "solution_files": named.solution,
            "files": files,
            "hidden_files": hidden,
        },
        (_cohort(extension, shared),),
        reference=None if crates else _reference(folder, named),
        note=f"has no reference, as its example needs the crates {crates}" if crates else "",
    )


def _text(path: Path, folder: Path) -> str:
    """A link must not bring a file from elsewhere on this machine into a prompt."""
    if not path.resolve().is_relative_to(folder.resolve()):
        raise LeftOut(f"{path.name} lies outside its folder")
    try:
        return read_text(path)
    except InputError as error:
        raise LeftOut(str(error)) from error


def _files(folder: Path) -> dict[str, str]:
    names = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    return {
        name.as_posix(): _text(folder / name, folder)
        for name in names
        if not any(part.startswith(".") or part in _BY_PRODUCTS for part in name.parts)
    }


def _refuse_the_unfit(files: dict[str, str], text: str) -> None:
    if crates := _crates([files.get("Cargo.toml", "")]):
        raise LeftOut(f"it needs the crates {crates}, and programs have no network")
    if "find_package(Boost" in files.get("CMakeLists.txt", ""):
        raise LeftOut("it needs the Boost libraries")
    if re.search(r"^Refactor |refactoring exercise|^Design a test suite", text, re.MULTILINE):
        raise LeftOut("it asks for a refactoring or for tests, so its stub passes as it is")


def _crates(manifests: Iterable[str]) -> str:
    try:
        tables = [tomllib.loads(manifest) for manifest in manifests]
    except tomllib.TOMLDecodeError as error:
        raise LeftOut(f"its Cargo manifest is not valid TOML: {error}") from error
    kinds = ("dependencies", "dev-dependencies")
    return ", ".join(crate for table in tables for kind in kinds for crate in table.get(kind, ()))


def _reference(folder: Path, named: _Files) -> dict[str, str] | None:
    """Each example stands for the next solution file that has its extension."""
    reference: dict[str, str] = {}
    for example in map(PurePosixPath, named.example):
        alike = (name for name in named.solution if name.endswith(example.suffix))
        if target := next((name for name in alike if name not in reference), None):
            reference[target] = _text(folder / example, folder)
    return reference or None


def _cohort(extension: str, shared: dict[str, str]) -> FoundCohort:
    """`shared` is what every exercise of the language holds."""
    preset = load_preset(extension)
    spec = f"{preset.name}.md"
    keys: Document = {"language": preset.name, "spec": spec, "tests": "shown", "timeout": _SECONDS}
    keys |= _COMMANDS[extension]
    if extension == "cpp":
        shared = shared | {"build-tests.sh": _BUILD_TESTS}
        keys["files"] = {name: f"{preset.name}/{name}" for name in shared}
    files = {f"{preset.name}/{name}": text for name, text in shared.items()}
    files[spec] = _SPEC.format(title=preset.title)
    return FoundCohort(preset.name, extension, keys, files, {"max_turns": 2})
