"""Checks on this machine: one worker process for each core."""

import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from typing import Any

from attrs import evolve

from ...events.errors import InputError
from ..toolchains.discovery import harmless_environment
from ..toolchains.resolution import LocalToolchains
from ..toolchains.resolved import Setup, WorkerSetup
from .interface import CheckFault, Job, Outcome

_DEPTH = 2  # Jobs that a worker is sent at once, so that it never idles between two.
_LOST = CheckFault("harness_fault", "a worker process died")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


class LocalChecker:
    def __init__(self, setup: Setup, slots: int | None = None) -> None:
        if setup.confined and sys.platform != "linux":
            raise _unconfinable("it needs Linux")
        self.slots = slots or cores()
        self._lock = threading.Lock()
        self._pool = ThreadPoolExecutor(self.slots * _DEPTH, "check")
        # Started first, so that they load while we look for the toolchains.
        self._workers = [_Worker() for _ in range(min(self.slots, 2))]
        try:
            found = LocalToolchains(setup)
        except BaseException:
            self.close()
            raise
        self.toolchains, self.ail = found.toolchains, found.ail
        self._setup = found.worker_setup

    def protections(self) -> tuple[str, ...]:
        answer = self._workers[0].set_up(self._setup)
        if isinstance(answer, CheckFault):
            raise _unconfinable(answer.detail)
        return answer

    def submit(self, job: Job) -> Future[Outcome]:
        return self._pool.submit(self._check, job)

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
        with self._lock:
            self.slots = 0
        for worker in self._workers:
            worker.process.terminate()
        for worker in self._workers:
            worker.close()

    def _check(self, job: Job) -> Outcome:
        if job.trusted and self._setup.confined:
            with closing(_Worker()) as free:
                free.set_up(evolve(self._setup, confined=False))
                return free.ask(job)
        with self._lock:
            worker = min(self._workers, key=lambda worker: worker.load)
            if worker.load and len(self._workers) < self.slots:
                self._workers.append(worker := _Worker())
            worker.load += 1
        try:
            answer = worker.set_up(self._setup)
            return answer if isinstance(answer, CheckFault) else worker.ask(job)
        finally:
            with self._lock:
                worker.load -= 1


class _Worker:
    def __init__(self) -> None:
        # In a session of its own, so that it survives to clean up whatever ends the harness.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-X", "utf8", "-m", f"{__package__}.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=harmless_environment(),
            start_new_session=True,
        )
        assert self.process.stdin and self.process.stdout
        self._jobs, self._answers = self.process.stdin, self.process.stdout
        self._setting_up, self._sending, self._receiving = (threading.Lock() for _ in range(3))
        self._protections: tuple[str, ...] | CheckFault | None = None
        self.load = 0

    def set_up(self, worker_setup: WorkerSetup) -> tuple[str, ...] | CheckFault:
        with self._setting_up:
            answer = self.ask(worker_setup) if self._protections is None else self._protections
            self._protections = answer
        return answer

    def ask(self, question: Job | WorkerSetup) -> Any:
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

    def close(self) -> None:
        self.process.terminate()
        self.process.wait()
        for pipe in (self._jobs, self._answers):
            with suppress(OSError):
                pipe.close()


def _unconfinable(reason: str) -> InputError:
    return InputError(
        f"programs cannot be confined on this machine ({reason}). Use Linux 5.13 or later with "
        "Landlock, or pass --no-confinement to run models' programs with all your rights."
    )
