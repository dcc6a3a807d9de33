"""The process that makes a checker's workers, as forks of itself, and cleans up after them.

So the code is loaded once, however many cores there are. Each request on stdin is the path of a
new worker's folder, with a socket for it. Stdin hangs up when the harness is done, or has died.
"""

import gc
import os
import signal
import socket
import sys
import traceback
from contextlib import suppress
from pickle import UnpicklingError

from ..sandbox.process import end_children
from ..sandbox.scratch import remove
from .worker import work

_LONGEST_PATH = 4096
_HANG_UPS = (EOFError, ConnectionError, UnpicklingError)


def serve(requests: socket.socket) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # It is for the harness to end things in order.
    signal.signal(signal.SIGCHLD, _collect_the_dead)
    gc.freeze()  # Else a worker's first collection would copy all the memory that it shares.
    sweep_folder = None
    while True:
        path, channels, _, _ = socket.recv_fds(requests, _LONGEST_PATH, 1)
        if not channels:
            break
        folder = os.fsdecode(path)
        sweep_folder = os.path.dirname(folder)
        with suppress(OSError):  # The harness finds the channel closed, and asks again.
            if not os.fork():
                _become_worker(folder, channels[0])
        os.close(channels[0])
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    with suppress(ChildProcessError):
        while True:
            os.waitpid(0, 0)  # The workers, which alone are in our group.
    end_children()
    if sweep_folder:
        remove(sweep_folder)


def _become_worker(folder: str, channel: int) -> None:
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        os.dup2(channel, 0)
        os.close(channel)
        work(folder, open(0, "rb"), open(0, "wb"))  # noqa: SIM115 (they last as long as the process)
    except _HANG_UPS:
        pass
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(0)


def _collect_the_dead(_signal: int, _frame: object) -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


if __name__ == "__main__":
    if sys.platform == "linux":
        from ..sandbox import confinement, kernel, namespaces  # noqa: F401  # pyright: ignore[reportUnusedImport]

        kernel.adopt_orphans()
        with suppress(Exception):  # Slow, so the workers inherit the answers. They report a fault.
            kernel.can_listen()
            kernel.landlock_version()
    serve(socket.socket(fileno=0))
    os._exit(0)
