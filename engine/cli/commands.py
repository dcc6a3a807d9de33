"""The commands as one group. Each fault of the user's or the machine's becomes a message."""

import errno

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
