"""Checks on this machine: one worker process for each core."""

import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from typing import Any

from attrs import evolve

from ...events.errors import InputError
from ..sandbox.environment import require_room
from ..sandbox.scratch import remove
from ..toolchains.discovery import harmless_environment
from ..toolchains.resolution import LocalToolchains
from ..toolchains.resolved import Setup, WorkerSetup
from .interface import CheckFault, Job, Outcome
from .warming import Warmer

_DEPTH = 2  # Jobs that a worker is sent at once, so that it never idles between two.
_WORKER = f"{__package__}.worker"
_ATTEMPTS = 3  # For a job whose worker dies.
_LOST = CheckFault("harness_fault", "a worker process died each time it tried this", general=False)

Conditions = tuple[tuple[str, ...], dict[str, str]]  # The protections, and the environment.


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


class LocalChecker:
    def __init__(self, setup: Setup, slots: int | None = None) -> None:
        if setup.confined and sys.platform != "linux":
            raise _unconfinable("it needs Linux")
        self.slots = slots or cores()
        require_room(setup.settings.limits, self.slots)
        self._lock = threading.Lock()
        self._pool = ThreadPoolExecutor(self.slots * _DEPTH, "check")
        self._folder = os.path.realpath(tempfile.mkdtemp(prefix="xmodel-"))
        self._numbers = count()
        self._apart: list[_Worker] = []  # Each of these is there for one job.
        self._workers: list[_Worker] = []
        try:
            # Started first, so that they load while we look for the toolchains.
            self._workers += (self._new_worker() for _ in range(min(self.slots, 2)))
            found = LocalToolchains(setup)
            self._warmer = Warmer(found.worker_setup, self._folder)
        except BaseException:
            self.close()
            raise
        self.toolchains, self.ail = found.toolchains, found.ail
        self._setup = self._warmer.worker_setup
        self._conditions: Conditions | None = None

    def protections(self) -> tuple[str, ...]:
        return self._in_force()[0]

    def environment(self) -> dict[str, str]:
        return self._in_force()[1]

    def submit(self, job: Job, own: Job | None = None) -> Future[Outcome]:
        """`own` is a job of the same cohort with which to warm caches, should they be cold."""
        return self._pool.submit(self._warmer.check, job, job if job.warms else own, self._check)

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
        with self._lock:
            self.slots = 0
            workers = [*self._workers, *self._apart]
        for worker in workers:
            worker.process.terminate()
        for worker in workers:
            worker.close()
        remove(self._folder)

    def _in_force(self) -> Conditions:
        if self._conditions is None:
            answer = self._workers[0].set_up(self._setup)
            if isinstance(answer, CheckFault):
                raise _unconfinable(answer.detail)
            self._conditions = answer
        return self._conditions

    def _check(self, job: Job) -> Outcome:
        is_freed = job.trusted and self._setup.confined
        setup = evolve(self._setup, confined=False) if is_freed else self._setup
        outcome = self._check_apart(job, setup) if is_freed else self._check_in_turn(job)
        for _ in range(_ATTEMPTS - 1):
            if outcome is _LOST:  # Apart, so that a job that kills workers takes no other along.
                outcome = self._check_apart(job, setup)
        return outcome

    def _check_in_turn(self, job: Job) -> Outcome:
        with self._lock:
            if not self.slots:
                return _LOST
            is_busy = all(worker.load for worker in self._workers)
            if is_busy and len(self._workers) < self.slots:
                self._workers.append(self._new_worker())
            worker = min(self._workers, key=lambda worker: worker.load)
            worker.load += 1
        outcome = worker.check(job, self._setup)
        with self._lock:
            worker.load -= 1
            is_dead = outcome is _LOST and worker in self._workers
            if is_dead:
                self._workers.remove(worker)
        if is_dead:
            worker.close()
        return outcome

    def _check_apart(self, job: Job, setup: WorkerSetup) -> Outcome:
        with self._lock:
            if not self.slots:
                return _LOST
            self._apart.append(worker := self._new_worker())
        try:
            return worker.check(job, setup)
        finally:
            worker.close()
            with self._lock:
                self._apart.remove(worker)

    def _new_worker(self) -> "_Worker":
        return _Worker(os.path.join(self._folder, f"worker{next(self._numbers)}"), self.slots)


class _Worker:
    def __init__(self, folder: str, neighbours: int) -> None:
        self._folder = folder
        # In a session of its own, so that it survives to clean up whatever ends the harness.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-X", "utf8", "-m", _WORKER, folder, str(neighbours)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=harmless_environment(),
            start_new_session=True,
        )
        assert self.process.stdin and self.process.stdout
        self._jobs, self._answers = self.process.stdin, self.process.stdout
        self._setting_up, self._sending, self._receiving = (threading.Lock() for _ in range(3))
        self._conditions: Conditions | CheckFault | None = None
        self.load = 0

    def set_up(self, worker_setup: WorkerSetup) -> Conditions | CheckFault:
        with self._setting_up:
            answer = self._conditions = self._conditions or self._ask(worker_setup)
        return answer

    def check(self, job: Job, worker_setup: WorkerSetup) -> Outcome:
        answer = self.set_up(worker_setup)
        return answer if isinstance(answer, CheckFault) else self._ask(job)

    def close(self) -> None:
        self.process.terminate()
        self.process.wait()
        for pipe in (self._jobs, self._answers):
            with suppress(OSError):
                pipe.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _ask(self, question: Job | WorkerSetup) -> Any:
        """Answers come in the order of the questions, so one lock is taken inside the other."""
        try:
            with self._sending:
                self._jobs.write(pickle.dumps(question))
                self._jobs.flush()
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
