"""Checks on a Dask cluster. Each of its workers runs them through a LocalChecker of its own.

Only programs, tasks and cohorts travel: the log, the keys and the model calls stay here.
"""

import asyncio
import ipaddress
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit
from uuid import uuid4
from weakref import WeakSet

from attrs import evolve, frozen

from ...events.errors import HarnessError, InputError
from ...events.types import Toolchain
from ..notices import notice
from ..toolchains.fingerprint import differences
from ..toolchains.resolution import LocalToolchains
from ..toolchains.resolved import Setup
from .interface import CheckFault, Job, Outcome
from .local import Conditions, LocalChecker

_CONNECT_TIMEOUT = 30
_WORKER_TIMEOUT = 60
_SETTLING = 1  # Seconds in which no further worker has joined, so that the queue is sized for all.
_KEPT_CHECKERS = 8  # On a worker, where a sweep that was killed never dismisses its own.

_checkers: dict[str, LocalChecker] = {}
_checkers_lock = threading.Lock()


class ClusterChecker:
    def __init__(self, setup: Setup, address: str) -> None:
        require_privacy(address)
        found = LocalToolchains(setup)
        self.toolchains, self.ail = found.toolchains, found.ail
        self._address = address
        self._client = _connect(address)
        self._name = uuid4().hex
        self._own: dict[str, Any] = {}  # For each cohort, a job with which to warm its caches.
        self._lock, self._is_closed = threading.Lock(), False
        self._awaited: WeakSet[Future[Outcome]] = WeakSet()
        terms = _Terms(self._name, setup, self.toolchains)
        try:
            self.slots = _await_threads(self._client, address)
            self._protections, self._environment = _agreed(self._client.run(_admit, terms))
        except BaseException:
            self.close()
            raise
        # A task of its own, so that it travels once and the scheduler can make it again.
        self._terms = self._client.submit(evolve, terms, protections=self._protections, pure=False)

    def protections(self) -> tuple[str, ...]:
        return self._protections

    def environment(self) -> dict[str, str]:
        return self._environment

    def submit(self, job: Job) -> Future[Outcome]:
        with self._lock:
            if self._is_closed:
                raise RuntimeError("the checker is closed")
            # On the client's own loop, where results that come together are fetched together.
            loop = self._client.loop.asyncio_loop
            outcome = asyncio.run_coroutine_threadsafe(self._outcome(job), loop)
            self._awaited.add(outcome)
        return outcome

    def wind_down(self) -> None:
        with self._lock:
            self._is_closed = True
        for outcome in list(self._awaited):
            outcome.cancel()

    def close(self) -> None:
        self.wind_down()
        with suppress(Exception):  # The cluster may be gone.
            self._client.run(_dismiss, self._name)
        self._client.close()

    async def _outcome(self, job: Job) -> Outcome:
        try:
            if job.warms and job.cohort not in self._own:
                self._own[job.cohort] = self._client.submit(evolve, job, pure=False)
            own = self._own.get(job.cohort)
            return await self._client.submit(
                _check, self._terms, job, own, key=f"check-{uuid4().hex}", pure=False
            )
        except (Exception, asyncio.CancelledError) as error:
            return CheckFault("cluster_fault", f"the cluster at {self._address} failed: {error!r}")


@frozen
class _Terms:
    """What a worker must match for one sweep, even a worker that joins in the middle of it."""

    name: str
    setup: Setup
    toolchains: dict[str, Toolchain]
    protections: tuple[str, ...] = ()


def _admit(terms: _Terms) -> Conditions | str:
    """On a worker: its protections and environment, or why it is refused."""
    try:
        checker = _checker_for(terms)
        return checker.protections(), checker.environment()
    except HarnessError as error:
        return str(error)


def _dismiss(name: str) -> None:
    with _checkers_lock:
        if checker := _checkers.pop(name, None):
            checker.close()


def _check(terms: _Terms, job: Job, own: Job | None) -> Outcome:
    try:
        checker = _checker_for(terms)
        if missing := set(terms.protections) - set(checker.protections()):
            raise InputError(f"it lacks protections: {', '.join(sorted(missing))}")
    except HarnessError as error:
        return CheckFault("cluster_fault", f"a worker that joined the cluster is refused: {error}")
    return checker.submit(job, own).result()


def _checker_for(terms: _Terms) -> LocalChecker:
    with _checkers_lock:
        if terms.name not in _checkers:
            checker = LocalChecker(terms.setup)
            if changed := differences(terms.toolchains, checker.toolchains):
                checker.close()
                raise InputError(f"its toolchain differs from this machine's: {changed}")
            _checkers[terms.name] = checker
            if len(_checkers) > _KEPT_CHECKERS:
                _checkers.pop(next(iter(_checkers))).close()
        return _checkers[terms.name]


def _await_threads(client: Any, address: str) -> int:
    """Workers that were started along with us take a few seconds to join."""
    give_up = time.monotonic() + _WORKER_TIMEOUT
    threads, before = sum(client.nthreads().values()), 0
    if threads:
        return threads
    notice("no_workers", f"Waiting for a worker to join the cluster at {address}.")
    while not threads or threads != before:
        if not threads and time.monotonic() > give_up:
            raise InputError(
                f"the cluster at {address} has no workers after {_WORKER_TIMEOUT} s. "
                "Start one with `dask worker`."
            )
        time.sleep(_SETTLING)
        threads, before = sum(client.nthreads().values()), threads
    return threads


def _agreed(admitted: dict[str, Conditions | str]) -> Conditions:
    """The protections that every worker has, and each value that one has in its environment."""
    accepted: list[Conditions] = []
    for worker, answer in admitted.items():
        if isinstance(answer, str):
            raise InputError(f"the worker at {worker} is refused: {answer}")
        accepted.append(answer)
    if not accepted:
        raise InputError("the cluster's workers left before the first check. Start them again.")
    shared = tuple(name for name in accepted[0][0] if all(name in each for each, _ in accepted))
    values: dict[str, set[str]] = {}
    for _, environment in accepted:
        for name, value in environment.items():
            values.setdefault(name, set()).add(value)
    return shared, {name: " or ".join(sorted(each)) for name, each in values.items()}


def require_privacy(address: str) -> None:
    """Without TLS, Dask authenticates nobody, and whoever answers can run code here."""
    try:
        url = urlsplit(address if "://" in address else f"tcp://{address}")
        host = url.hostname or ""
        if url.scheme == "tls" or host == "localhost" or ipaddress.ip_address(host).is_loopback:
            return
    except ValueError:
        pass
    raise InputError(
        f"--cluster {address} is not on loopback, so it needs TLS. Use tls://HOST:PORT, with "
        "the certificates in Dask's configuration."
    )


def _connect(address: str) -> Any:
    try:
        import distributed
    except ImportError as error:
        raise InputError("--cluster needs Dask: install xmodel-harness[cluster].") from error
    dask: Any = distributed
    try:
        security = dask.Security(require_encryption=address.startswith("tls://"))
        return dask.Client(
            address, timeout=_CONNECT_TIMEOUT, security=security, set_as_default=False
        )
    except Exception as error:
        raise InputError(f"cannot reach the Dask scheduler at {address}: {error}") from error
