"""Build caches: a folder for each toolchain, filled once by programs that are the user's own."""

import os
import threading
from collections.abc import Callable

from attrs import Factory, define, evolve

from ...events.cohort import Cohort, Command
from ...events.errors import InputError
from ...events.task import Task
from ..sandbox.interface import CACHE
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
        self.worker_setup = evolve(worker_setup, cohorts=cohorts)

    def check(self, job: Job, own: Job | None, check: Callable[[Job], Outcome]) -> Outcome:
        """Before a toolchain's first check, `own` warms its caches. They never change again."""
        cache, resolved = self._caches[job.cohort], self.worker_setup.cohorts[job.cohort]
        with cache.filling:
            if not cache.is_filled:
                cache.is_filled = True
                outcome = own and check(evolve(own, warms=True, trusted=False))
                if resolved.cohort.writable or os.listdir(cache.folder):
                    if program := _library_tour(resolved.cohort):
                        check(Job(job.cohort, Task("", "", KNOWN_GOOD_OUTPUT), program, warms=True))
                elif outcome and own is job and not job.trusted:
                    return outcome  # Nothing is cached, so that was a check like any other.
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
    return evolve(resolved, cohort=cohort, access=access)


def _library_tour(cohort: Cohort) -> str:
    """A program that uses much of the standard library, if the language caches its builds."""
    try:
        preset = load_preset(cohort.language or cohort.extension)
    except InputError:
        return ""
    return preset.known_good if preset.keys.get("writable") else ""
