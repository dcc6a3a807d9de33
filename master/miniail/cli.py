"""The command line. It starts several times a turn, so a command imports only what it uses."""

from __future__ import annotations

import sys

from .errors import ProgramError, ToolchainError, UsageError
from .syntax import SCHEMA, Tree

VERSION = "0.1.0"

_HELP = """\
usage: miniail parse FILE.ailx [-o FILE.ail.json]    S-expressions to JSON
       miniail render FILE.ail.json [-o FILE.ailx]   JSON to S-expressions
       miniail check FILE                            check names, types and effects
       miniail build FILE -o PROGRAM                 check, then compile through C
       miniail --version

check and build read FILE as JSON unless its name ends in .ailx.
The C compiler is $CC, else clang, else cc.
Exit status: 1 for a fault in the program, 2 for wrong usage, 70 for a fault in the toolchain."""

# Room for the deepest tree that the readers accept.
_RECURSION_LIMIT = 3000


def main(argv: list[str] | None = None) -> int:
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))
    try:
        _run(sys.argv[1:] if argv is None else argv)
    except ProgramError as error:
        return _fail(1, str(error))
    except UsageError as error:
        return _fail(2, f"miniail: {error}\n{_HELP}")
    except ToolchainError as error:
        return _fail(70, f"miniail: toolchain fault, not the program's: {error}")
    except Exception as error:
        # Python's own status for a crash is 1, which would blame the program.
        return _fail(70, f"miniail: internal error, not the program's fault: {error!r}")
    return 0


def _fail(status: int, message: str) -> int:
    print(message.rstrip(), file=sys.stderr)
    return status


def _run(arguments: list[str]) -> None:
    match arguments:
        case ["--version"]:
            print(f"miniail {VERSION} ({SCHEMA})")
        case ["--help" | "-h"] | [_, "--help" | "-h"]:
            print(_HELP)
        case [command, "-o", output, path] | [command, path, "-o", output]:
            _run_command(command, path, output)
        case [command, path]:
            _run_command(command, path, None)
        case _:
            raise UsageError("expected a command and one file")


def _run_command(command: str, path: str, output: str | None) -> None:
    match command, output:
        case "parse", _:
            from . import json_form

            _write(json_form.write(_read(path, ailx=True)), output)
        case "render", _:
            from . import ailx_form

            _write(ailx_form.write(_read(path, ailx=False)), output)
        case "check", None:
            _checked(path)
        case "build", str():
            from .codegen import to_c
            from .native import compile_c

            compile_c(to_c(_checked(path)), output)
        case "check", _:
            raise UsageError("check takes no -o")
        case "build", _:
            raise UsageError("build needs -o PROGRAM")
        case _:
            raise UsageError(f"unknown command `{command}`")


def _checked(path: str) -> Tree:
    from .checker import check

    module = _read(path, ailx=path.endswith(".ailx"))
    check(module)
    return module


def _read(path: str, *, ailx: bool) -> Tree:
    if ailx:
        from .ailx_form import read
    else:
        from .json_form import read
    name = _file_name(path)
    try:
        with open(path, "rb") as file:
            source = file.read()
    except (FileNotFoundError, IsADirectoryError) as error:
        raise UsageError(f"cannot read {name}: {error.strerror}") from None
    except OSError as error:
        raise ToolchainError(f"cannot read {name}: {error.strerror}") from None
    return read(source, name)


def _write(text: str, path: str | None) -> None:
    try:
        # A file of our own even for standard output, so that a failed write surfaces here.
        with open(path or 1, "w", encoding="utf-8", closefd=bool(path)) as file:
            file.write(text + "\n")
    except OSError as error:
        name = _file_name(path) if path else "to standard output"
        raise ToolchainError(f"cannot write {name}: {error.strerror}") from None


def _file_name(path: str) -> str:
    """Without `os`, which only a build needs."""
    return path.rpartition("/")[2]
