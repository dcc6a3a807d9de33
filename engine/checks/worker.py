"""A long-lived process that checks one program at a time, and cleans up if the harness dies.

It reads pickles on stdin. The first is a folder of its own, inside the sweep's, with the number of
workers. Then come a WorkerSetup and jobs, each of which it answers on stdout.
"""

import os
import pickle
import re
import select
import shutil
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module

from ..sandbox.environment import require_room
from ..sandbox.layout import is_within
from ..sandbox.machine import Machine
from ..sandbox.ways import settle
from ..toolchains.resolved import WorkerSetup
from .interface import CheckFault
from .pipeline import Pipeline

_PATH = re.compile(r"/[^:\n]+")


def main(folder: str, workers: int) -> None:
    setup: WorkerSetup = pickle.load(sys.stdin.buffer)
    try:
        require_room(setup.settings.limits, workers)  # We may predate the harness's call.
        needed = _needed_paths(setup) if setup.confined else None
        layout, limits = settle(folder, setup.settings.limits, workers, needed)
        machine = Machine(layout, limits, setup.confined, setup.probes)
        protections = machine.protections(each.access for each in setup.resolved)
    except Exception as error:
        return _send(_fault(error))
    _send((protections, machine.environment))
    pipeline = Pipeline(setup, machine)
    while True:
        job = pickle.load(sys.stdin.buffer)
        try:
            outcome = pipeline.check(job)
        except Exception as error:
            outcome = _fault(error)
        _send(outcome)


def _needed_paths(setup: WorkerSetup) -> Iterator[str]:
    """Our own code, and the toolchains, also as their commands spell them through links."""
    yield from (*sys.path, __file__)
    for resolved in setup.resolved:
        access, cohort = resolved.access, resolved.cohort
        allowed = (*access.readable, *access.listable, *access.writable)
        yield from (*allowed, *resolved.stamps)
        words = (*cohort.run, *(word for stage in cohort.stages for word in stage.command))
        text = "\n".join((*words, *cohort.env.values(), *cohort.uses))
        for path in {*_PATH.findall(text), *_PATH.findall(text.replace(" ", "\n"))}:
            real = os.path.realpath(path)
            is_above = real != path and any(is_within(each, (real,)) for each in allowed)
            if is_above or is_within(real, allowed):
                yield path


def _fault(error: Exception) -> CheckFault:
    return CheckFault("harness_fault", str(error) or repr(error))


def _send(answer: object) -> None:
    pickle.dump(answer, sys.stdout.buffer)
    sys.stdout.buffer.flush()


def _stop(_signal: int, _frame: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise SystemExit


def _is_orphaned() -> bool:
    poller = select.poll()
    poller.register(sys.stdin, select.POLLHUP)
    return bool(poller.poll(0))


if __name__ == "__main__":
    if sys.platform == "linux":  # While the harness is busy with its own start.
        import_module("..sandbox.confinement", __package__)
    own_folder = None
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError, SystemExit):
        signal.signal(signal.SIGTERM, _stop)
        try:
            own_folder, number_of_workers = pickle.load(sys.stdin.buffer)
            main(own_folder, number_of_workers)
        finally:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if own_folder and _is_orphaned():
        shutil.rmtree(os.path.dirname(own_folder), ignore_errors=True)
    os._exit(0)
