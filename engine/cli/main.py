"""The entry point, which turns every fault of the user's or the machine's into a message."""

import errno
import gc
import io
import os
import sys
from contextlib import suppress

import click

from ...events.errors import HarnessError
from .. import VERSION
from . import (
    authoring,
    comparing,
    diagnosing,
    importing,
    languages,
    rechecking,
    reporting,
    results,
    sweeping,
)
from .options import say

# Imports and folds make many objects and few cycles, so the default of 700 only costs time.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000
_MODULES = (
    sweeping,
    authoring,
    importing,
    languages,
    rechecking,
    results,
    comparing,
    diagnosing,
    reporting,
)
_OWN_FLAGS = ("--help", "-h", "--version")
_WRONG_PATH = (
    FileNotFoundError,
    FileExistsError,
    NotADirectoryError,
    IsADirectoryError,
    PermissionError,
)


@click.group(
    context_settings={"help_option_names": ["-h", "--help"]},
    commands=[command for module in _MODULES for command in module.COMMANDS],
)
@click.version_option(VERSION, message="xmodel-harness %(version)s")
def cli() -> None:
    """In which form do language models write correct programs, after how many repairs, at
    what cost? Start with `xmodel-harness demo`, then `xmodel-harness init DIR`.

    \b
    With no command, it runs the original experiment, JSON against S-expressions:
      xmodel-harness --rendered DIR --tasks DIR --out DIR --model ID
                     [--max-turns 5] [--token-budget 500000] [--mock FILE]
    """


def invoke(arguments: list[str]) -> int:
    if arguments and arguments[0].startswith("-") and arguments[0] not in _OWN_FLAGS:
        arguments = ["original", *arguments]
    try:
        return cli.main(arguments, "xmodel-harness", standalone_mode=False) or 0
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except (click.Abort, KeyboardInterrupt):
        return sweeping.INTERRUPTED
    except HarnessError as error:
        say(f"error: {error}")
        return error.exit_status
    except OSError as error:
        if error.errno == errno.EMFILE:
            say("error: the limit on open files is too low. Raise it, as with `ulimit -n 1024`.")
            return 1
        say(f"error: {error.filename or 'the system says'}: {error.strerror or error}")
        is_a_wrong_path = isinstance(error, _WRONG_PATH)
        return 2 if is_a_wrong_path else 1


def main() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # A closed stream's number would go to the next file that is opened, such as the log.
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            stream = open(os.devnull, mode)  # noqa: SIM115 (it lasts as long as the process)
            os.set_inheritable(stream.fileno(), True)
            setattr(sys, name, stream)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    status = invoke(sys.argv[1:])
    with suppress(OSError):
        sys.stdout.flush()
    # Everything is written and closed. Freeing a large run object by object takes long.
    os._exit(status)
