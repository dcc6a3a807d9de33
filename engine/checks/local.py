"""Checks on this machine: one worker process for each core."""

import os
import pickle
import shutil
import sys
import tempfile
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from subprocess import TimeoutExpired
from typing import Any

from attrs import evolve

from ...events.errors import InputError
from ..sandbox.environment import require_room
from ..sandbox.scratch import remove
from ..toolchains.resolution import LocalToolchains
from ..toolchains.resolved import Setup, WorkerSetup
from .interface import CheckFault, Job, Outcome
from .launching import launch
from .warming import Warmer

_DEPTH = 2  # Jobs that a worker is sent at once, so that it never idles between two.
_ATTEMPTS = 3  # For a job whose worker dies.
_LOST = CheckFault("harness_fault", "a worker process died each time it tried this", general=False)

Conditions = tuple[tuple[str, ...], dict[str, str]]  # The protections, and the environment.

_SECONDS_TO_STOP = 5


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


class LocalChecker:
    def __init__(self, setup: Setup, slots: int | None = None) -> None:
        if setup.confined and sys.platform != "linux":
            raise _unconfinable("it needs Linux")
        self.slots = slots or cores()
        require_room(setup.settings.limits, self.slots)
        self._lock = threading.Condition(threading.Lock())  # Waited on for a worker to be free.
        self._due = 0  # Jobs that have a worker or wait for one.
        self._pool = ThreadPoolExecutor(self.slots * _DEPTH, "check")
        self._folder = os.path.realpath(tempfile.mkdtemp(prefix="xmodel-"))
        self._numbers = count()
        self._apart: list[_Worker] = []  # Each of these is there for one job.
        self._workers: list[_Worker] = []
        try:
            # Started first, so that it loads while we look for the toolchains.
            self._workers.append(self._new_worker())
            found = LocalToolchains(setup)
            self._warmer = Warmer(found.worker_setup, self._folder)
        except BaseException:
            self.close()
            raise
        self.toolchains, self.ail = found.toolchains, found.ail
        self._setup = self._warmer.worker_setup
        self._conditions: Conditions | None = None
        self._get_ready(self._workers[0])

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
            self._lock.notify_all()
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
            self._due += 1
            while not (worker := self._free_worker()):
                if not self.slots:
                    return _LOST
                self._lock.wait()
            worker.load += 1
        outcome = worker.check(job, self._setup)
        with self._lock:
            self._due -= 1
            worker.load -= 1
            self._lock.notify()
            is_dead = outcome is _LOST and worker in self._workers
            if is_dead:
                self._workers.remove(worker)
        if is_dead:
            worker.close()
        return outcome

    def _free_worker(self) -> "_Worker | None":
        """While some are loading, a job waits for whichever is first idle."""
        if not self.slots:
            return None
        while len(self._workers) < min(self._due, self.slots):
            self._workers.append(self._new_worker())
            self._get_ready(self._workers[-1])
        ready = [worker for worker in self._workers if worker.conditions]
        if len(ready) < len(self._workers):
            return next((worker for worker in ready if not worker.load), None)
        return min(ready, key=lambda worker: worker.load)

    def _get_ready(self, worker: "_Worker") -> None:
        def set_up() -> None:
            worker.set_up(self._setup)
            with self._lock:
                self._lock.notify_all()

        threading.Thread(target=set_up, daemon=True).start()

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
        self.process = launch()
        assert self.process.stdin and self.process.stdout
        self._jobs, self._answers = self.process.stdin, self.process.stdout
        self._setting_up, self._sending, self._receiving = (threading.Lock() for _ in range(3))
        self.conditions: Conditions | CheckFault | None = None
        self.load = 0
        with suppress(OSError):  # If it has died, the first question finds that out.
            self._send((folder, neighbours))

    def set_up(self, worker_setup: WorkerSetup) -> Conditions | CheckFault:
        with self._setting_up:
            answer = self.conditions = self.conditions or self._ask(worker_setup)
        return answer

    def check(self, job: Job, worker_setup: WorkerSetup) -> Outcome:
        answer = self.set_up(worker_setup)
        return answer if isinstance(answer, CheckFault) else self._ask(job)

    def close(self) -> None:
        self.process.terminate()
        # Python drops what a signal handler raises in some places, such as the hooks of a fork.
        with suppress(TimeoutExpired):
            self.process.wait(_SECONDS_TO_STOP)
        self.process.kill()
        self.process.wait()
        for pipe in (self._jobs, self._answers):
            with suppress(OSError):
                pipe.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _send(self, message: object) -> None:
        self._jobs.write(pickle.dumps(message))
        self._jobs.flush()

    def _ask(self, question: Job | WorkerSetup) -> Any:
        """Answers come in the order of the questions, so one lock is taken inside the other."""
        try:
            with self._sending:
                self._send(question)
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
