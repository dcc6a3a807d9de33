"""Starting worker processes. It imports little, so that one can load while the harness does."""

import subprocess
import sys

from ..toolchains.discovery import harmless_environment

_COMMAND = (sys.executable, "-P", "-X", "utf8", "-m", f"{__package__}.worker")
_launched_early: list[subprocess.Popen[bytes]] = []


def launch_early() -> None:
    """For a command that is about to check programs. If it never does, the worker just ends."""
    _launched_early.append(launch())


def launch() -> subprocess.Popen[bytes]:
    if _launched_early:
        return _launched_early.pop()
    # In a session of its own, so that it survives to clean up whatever ends the harness.
    return subprocess.Popen(
        _COMMAND,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=harmless_environment(),
        start_new_session=True,
    )
