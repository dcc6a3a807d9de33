"""Checks on this machine: one worker process for each core."""

import os
import pickle
import socket
import sys
import tempfile
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from typing import Any

from ...events.errors import InputError
from ..sandbox.cores import allow_cores, allowed_cores
from ..sandbox.environment import disk_share, require_room
from ..sandbox.scratch import remove
from ..toolchains.resolution import LocalToolchains
from ..toolchains.resolved import Setup, WorkerSetup
from .interface import CheckFault, Job, Outcome
from .launching import launch
from .warming import Warmer

_DEPTH = 2  # Jobs that a worker is sent at once, so that it never idles between two.
_AT_ONCE = 2  # Workers that get ready before the first job. The others start as they are needed.
_ATTEMPTS = 3  # For a job whose worker dies.
_LOST = CheckFault(
    "harness_fault", "a worker process died, or started amiss, each time", general=False
)

Conditions = tuple[tuple[str, ...], dict[str, str]]  # The protections, and the environment.


class LocalChecker:
    def __init__(self, setup: Setup, slots: int | None = None) -> None:
        if setup.confined and sys.platform != "linux":
            raise _unconfinable("it needs Linux")
        self._cores = allowed_cores()
        self.slots = slots or len(self._cores)
        require_room(setup.settings.limits, self.slots)
        self._lock = threading.Lock()
        self._pool = ThreadPoolExecutor(self.slots * _DEPTH, "check")
        self._numbers = count()
        self._apart: list[_Worker] = []  # Each of these is there for one job.
        self._server = launch()  # First, so that it loads while we look for the toolchains.
        try:
            found = LocalToolchains(setup)
            self._folder = os.path.realpath(tempfile.mkdtemp(prefix="xmodel-"))
            self._warmer = Warmer(found.worker_setup, self._folder)
        except BaseException:
            self._server.close()
            raise
        self.toolchains, self.ail = found.toolchains, found.ail
        self._setup = self._warmer.worker_setup
        self._disk_share = disk_share(self._folder, self.slots)
        self._workers = [self._new_worker(self._setup) for _ in range(min(self.slots, _AT_ONCE))]
        self._conditions, *_ = [self._pool.submit(worker.set_up) for worker in self._workers]

    def protections(self) -> tuple[str, ...]:
        return self._in_force()[0]

    def environment(self) -> dict[str, str]:
        return self._in_force()[1]

    def submit(self, job: Job, own: Job | None = None) -> Future[Outcome]:
        """`own` is a job of the same cohort with which to warm caches, should they be cold."""
        return self._pool.submit(self._warmer.check, job, job if job.warms else own, self._check)

    def wind_down(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
        with self._lock:
            self.slots = 0
            workers = [*self._workers, *self._apart]
        for worker in workers:
            worker.close()
        self._server.hang_up()

    def close(self) -> None:
        self.wind_down()
        self._server.close()
        remove(self._folder)

    def _in_force(self) -> Conditions:
        answer = self._conditions.result()
        if not isinstance(answer, CheckFault):
            return answer
        if self._setup.confined and answer is not _LOST:
            raise _unconfinable(answer.detail)
        raise InputError(f"cannot start a process to check programs: {answer.detail}")

    def _check(self, job: Job) -> Outcome:
        is_let_out = job.trusted and self._setup.confined
        setup = self._setup._replace(confined=False) if is_let_out else self._setup
        outcome = self._check_apart(job, setup) if is_let_out else self._check_in_turn(job)
        for _ in range(_ATTEMPTS - 1):
            if outcome is _LOST:  # Apart, so that a job that kills workers takes no other along.
                outcome = self._check_apart(job, setup)
        return outcome

    def _check_in_turn(self, job: Job) -> Outcome:
        with self._lock:
            if not self.slots:
                return _LOST
            if len(self._workers) < self.slots and all(each.load for each in self._workers):
                self._workers.append(self._new_worker(self._setup))
            worker = min(self._workers, key=lambda each: each.load)
            worker.load += 1
        outcome = self._check_with(worker, job)
        with self._lock:
            worker.load -= 1
            if is_dead := outcome is _LOST and worker in self._workers:
                self._workers.remove(worker)
        if is_dead:
            worker.discard()
        return outcome

    def _check_apart(self, job: Job, setup: WorkerSetup) -> Outcome:
        with self._lock:
            if not self.slots:
                return _LOST
            self._apart.append(worker := self._new_worker(setup))
        try:
            return self._check_with(worker, job)
        finally:
            worker.discard()
            with self._lock:
                self._apart.remove(worker)

    def _check_with(self, worker: "_Worker", job: Job) -> Outcome:
        """The log has the first worker's conditions, so no other's verdicts may count."""
        conditions = worker.set_up()
        if isinstance(conditions, CheckFault):
            return conditions
        is_alike = job.trusted or conditions == self._conditions.result()
        return worker.ask(job) if is_alike else _LOST

    def _new_worker(self, setup: WorkerSetup) -> "_Worker":
        if self._server.process.poll() is not None:
            self._server.close()
            self._server = launch()
            allow_cores(self._cores, self._server.process.pid)  # Our thread may have only one.
        folder = os.path.join(self._folder, f"worker{next(self._numbers)}")
        return _Worker(self._server.new_worker(folder), folder, (setup, self._disk_share))


class _Worker:
    """`terms` are the first thing that it is told: its setup, and its share of the disk."""

    def __init__(self, channel: socket.socket, folder: str, terms: tuple[WorkerSetup, int]) -> None:
        self._folder, self._channel, self._terms = folder, channel, terms
        self._answers = open(os.dup(channel.fileno()), "rb")  # noqa: SIM115 (`close` does it)
        self._setting_up, self._sending, self._receiving = (threading.Lock() for _ in range(3))
        self._conditions: Conditions | CheckFault | None = None
        self.load = 0

    def set_up(self) -> Conditions | CheckFault:
        with self._setting_up:
            answer = self._conditions = self._conditions or self.ask(self._terms)
        return answer

    def close(self) -> None:
        """It abandons its check, and whoever waits for an answer finds it lost."""
        with suppress(OSError):
            self._channel.shutdown(socket.SHUT_RDWR)
        self._channel.close()
        self._answers.close()

    def discard(self) -> None:
        """For one that is idle or dead."""
        self.close()
        remove(self._folder)

    def ask(self, question: object) -> Any:
        """Answers come in the order of the questions, so one lock is taken inside the other."""
        try:
            with self._sending:
                self._channel.sendall(pickle.dumps(question))
                self._receiving.acquire()
            try:
                return pickle.load(self._answers)
            finally:
                self._receiving.release()
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            return _LOST


def _unconfinable(reason: str) -> InputError:
    return InputError(
        f"programs cannot be confined on this machine ({reason}). That takes Linux 5.13 or later "
        "with Landlock. Or pass --no-confinement to run models' programs with all your rights."
    )
