"""A long-lived process that checks one program at a time, until the harness hangs up.

It reads pickles: a WorkerSetup with its share of the disk, and then jobs. It answers each.
"""

import os
import pickle
import re
import sys
from collections.abc import Iterator
from typing import BinaryIO

from ..sandbox.environment import require_room
from ..sandbox.layout import is_within
from ..sandbox.machine import Machine
from ..sandbox.ways import settle
from ..toolchains.resolved import WorkerSetup
from .interface import CheckFault
from .pipeline import Pipeline

_PATH = re.compile(r"/[^:\n]+")


def work(folder: str, questions: BinaryIO, answers: BinaryIO) -> None:
    """`folder` is to be its own, inside the sweep's."""

    def send(answer: object) -> None:
        answers.write(pickle.dumps(answer))
        answers.flush()

    setup: WorkerSetup
    setup, disk_share = pickle.load(questions)
    try:
        require_room(setup.settings.limits, workers=1)  # We may predate the harness's call.
        needed = _needed_paths(setup) if setup.confined else None
        layout, limits = settle(folder, setup.settings.limits, disk_share, needed)
        machine = Machine(layout, limits, setup.confined, setup.probes)
        protections = machine.protections(each.access for each in setup.resolved)
    except Exception as error:
        return send(_fault(error))
    send((protections, machine.environment))
    pipeline = Pipeline(setup, machine)
    while True:
        job = pickle.load(questions)
        try:
            outcome = pipeline.check(job)
        except Exception as error:
            outcome = _fault(error)
        send(outcome)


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
