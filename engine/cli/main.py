"""The entry point, which sets the process up before anything slow is imported."""

import gc
import io
import os
import sys
from contextlib import suppress

# Imports and folds make many objects and few cycles, so the default of 700 only costs time.
_OBJECTS_BETWEEN_COLLECTIONS = 80_000
_OWN_FLAGS = ("--help", "-h", "--version")
_CHECKING_COMMANDS = ("run", "original", "resume", "demo", "verify", "recheck")


def main() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    _settle_streams()
    arguments = sys.argv[1:]
    if arguments and arguments[0].startswith("-") and arguments[0] not in _OWN_FLAGS:
        arguments.insert(0, "original")
    if arguments and arguments[0] in _CHECKING_COMMANDS:
        from ..checks.launching import launch_early

        launch_early()
    from .commands import invoke

    status = invoke(arguments)
    with suppress(OSError):
        sys.stdout.flush()
    # Everything is written and closed. Freeing a large run object by object takes long.
    os._exit(status)


def _settle_streams() -> None:
    # A closed stream's number would go to the next file that is opened, such as the log.
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            stream = open(os.devnull, mode)  # noqa: SIM115 (it lasts as long as the process)
            os.set_inheritable(stream.fileno(), True)
            setattr(sys, name, stream)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
