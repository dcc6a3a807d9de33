"""Starting the fork server. It imports little, so that the server loads while the harness does."""

import os
import select
import signal
import socket
import subprocess
import sys
from contextlib import suppress

from ..toolchains.discovery import harmless_environment

# Python warns of a fork beside a thread, even one that has just been joined.
_FLAGS = ("-P", "-X", "utf8", "-W", "ignore::DeprecationWarning")
_COMMAND = (sys.executable, *_FLAGS, "-m", f"{__package__}.fork_server")
_SECONDS_TO_STOP = 5
_launched_early: list["ForkServer"] = []


class ForkServer:
    def __init__(self) -> None:
        self._requests, theirs = _socket_pair()
        with theirs:
            # In a session of its own, so that it survives to clean up whatever ends the harness.
            self.process = subprocess.Popen(
                _COMMAND,
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                env=harmless_environment(),
                start_new_session=True,
            )

    def new_worker(self, folder: str) -> socket.socket:
        """Its channel, which is closed if it could not be made. It ends when that hangs up."""
        ours, theirs = _socket_pair()
        with theirs, suppress(OSError):
            socket.send_fds(self._requests, [os.fsencode(folder)], [theirs.fileno()])
        return ours

    def hang_up(self) -> None:
        """It ends once its workers have, as each does when its own channel hangs up."""
        with suppress(OSError):
            self._requests.shutdown(socket.SHUT_WR)

    def close(self) -> None:
        self.hang_up()
        with self._requests, suppress(OSError):
            poller = select.poll()
            poller.register(self._requests, select.POLLIN)
            if not poller.poll(_SECONDS_TO_STOP * 1000):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


def launch_early() -> None:
    """For a command that is about to check programs. If it never does, the server just ends."""
    with suppress(OSError):  # `launch` meets the same fault, where it can be reported.
        _launched_early.append(ForkServer())


def launch() -> ForkServer:
    return _launched_early.pop() if _launched_early else ForkServer()


def _socket_pair() -> tuple[socket.socket, socket.socket]:
    pair = socket.socketpair()
    for end in pair:
        end.setblocking(True)  # Whatever default timeout the program around us has set.
    return pair
