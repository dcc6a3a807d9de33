"""Build caches: a folder for each toolchain, filled once by programs that solve no task."""

import os
import threading
from collections.abc import Callable, Iterator

from attrs import Factory, define, evolve

from ...events.cohort import Cohort, Command
from ...events.errors import InputError
from ...events.task import Submission, Task
from ..sandbox.interface import CACHE
from ..sandbox.scratch import Scratch
from ..toolchains.presets import KNOWN_GOOD_OUTPUT, load_preset
from ..toolchains.resolved import ResolvedCohort, WorkerSetup
from .interface import Job, Outcome


@define
class _Cache:
    folder: str
    filling: threading.Lock = Factory(threading.Lock)
    is_filled: bool = False


class Warmer:
    """`worker_setup` has each cohort's `{cache}` filled in, with a place in the sweep's folder."""

    def __init__(self, worker_setup: WorkerSetup, folder: str) -> None:
        by_toolchain: dict[str, _Cache] = {}
        self._caches: dict[str, _Cache] = {}
        cohorts: dict[str, ResolvedCohort] = {}
        for name, resolved in worker_setup.cohorts.items():
            cohort = resolved.cohort
            toolchain = repr((cohort.stages, cohort.run, cohort.env, cohort.files, resolved.access))
            cache = _Cache(os.path.join(folder, f"cache{len(by_toolchain)}-"))
            cache = self._caches[name] = by_toolchain.setdefault(toolchain, cache)
            os.makedirs(cache.folder, exist_ok=True)
            cohorts[name] = _with_cache(resolved, cache.folder)
        self.worker_setup = worker_setup._replace(cohorts=cohorts)

    def check(self, job: Job, own: Job | None, check: Callable[[Job], Outcome]) -> Outcome:
        """Before a toolchain's first check, its caches are warmed. They never change again.

        `own` may be a reference. Its build must not stay, since a wrong program could run it.
        """
        cache, cohort = self._caches[job.cohort], self.worker_setup.cohorts[job.cohort].cohort
        with cache.filling:
            if not cache.is_filled:
                cache.is_filled = True
                if own is job and not (cohort.writable or job.trusted):
                    outcome = check(job)
                    if not os.listdir(cache.folder):
                        return outcome  # Nothing is cached, so that was a check like any other.
                    Scratch(cache.folder).empty()
                for task, program in _warming_programs(cohort, own):
                    check(Job(job.cohort, task, program, warms=True))
        return check(evolve(job, warms=False) if job.warms else job)


def _with_cache(resolved: ResolvedCohort, folder: str) -> ResolvedCohort:
    def filled(command: Command) -> Command:
        return tuple(word.replace(CACHE, folder) for word in command)

    cohort, access = resolved.cohort, resolved.access
    env = {"XDG_CACHE_HOME": CACHE, **cohort.env}
    cohort = evolve(
        cohort,
        env={name: value.replace(CACHE, folder) for name, value in env.items()},
        stages=tuple(evolve(stage, command=filled(stage.command)) for stage in cohort.stages),
        run=filled(cohort.run),
    )
    access = evolve(access, writable=(folder, *access.writable))
    return resolved._replace(cohort=cohort, access=access)


def empty_program(task: Task) -> Submission:
    """The task's stubs stay in place."""
    if not task.solution_files:
        return ""
    return {name: "" for name in task.solution_files if name not in task.files}


def _warming_programs(cohort: Cohort, own: Job | None) -> Iterator[tuple[Task, Submission]]:
    """An empty program builds the task's dependencies, and the preset's its standard library."""
    files: dict[str, str] = {}
    if own:
        yield own.task, empty_program(own.task)
        stubs = own.task.solution_files
        files = {name: text for name, text in own.task.files.items() if name not in stubs}
    if program := _library_tour(cohort):
        yield Task("", "", KNOWN_GOOD_OUTPUT, files=files), program


def _library_tour(cohort: Cohort) -> str:
    """A program that uses much of the standard library, if the language caches its builds."""
    try:
        preset = load_preset(cohort.language or cohort.extension)
    except InputError:
        return ""
    return preset.known_good if preset.keys.get("writable") else ""
