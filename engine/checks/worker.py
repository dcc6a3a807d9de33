"""A long-lived process that checks one program at a time, and cleans up if the harness dies.

It reads a pickled WorkerSetup and then jobs on stdin, and answers each on stdout.
"""

import os
import pickle
import shutil
import signal
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress

from ..sandbox.machine import Machine
from .interface import CheckFault
from .pipeline import Pipeline


def main() -> None:
    signal.signal(signal.SIGTERM, lambda _signal, _frame: sys.exit())
    if sys.platform == "linux":
        from ..sandbox.confinement import prepare_worker

        prepare_worker()
    worker_setup = pickle.load(sys.stdin.buffer)
    folder = os.path.realpath(tempfile.mkdtemp(prefix="xmodel-"))
    try:
        limits = worker_setup.settings.limits
        machine = Machine(folder, limits, worker_setup.confined, worker_setup.probes)
        pipeline = Pipeline(worker_setup, machine)
        _answer(lambda: machine.protections(each.access for each in worker_setup.cohorts.values()))
        while True:
            job = pickle.load(sys.stdin.buffer)
            _answer(lambda job=job: pipeline.check(job))
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _answer(work: Callable[[], object]) -> None:
    try:
        result = work()
    except Exception as error:
        result = CheckFault("harness_fault", str(error) or repr(error))
    pickle.dump(result, sys.stdout.buffer)
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError, SystemExit):
        main()
    os._exit(0)
