"""Checks on a Dask cluster. Each of its workers runs them through a LocalChecker of its own.

Only programs, tasks and cohorts travel: the log, the keys and the model calls stay here.
"""

import asyncio
import ipaddress
import threading
from concurrent.futures import Future
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit
from uuid import uuid4

from attrs import evolve, frozen

from ...events.errors import HarnessError, InputError
from ...events.types import Toolchain
from ..toolchains.fingerprint import differences
from ..toolchains.resolution import LocalToolchains
from ..toolchains.resolved import Setup
from .interface import CheckFault, Job, Outcome
from .local import LocalChecker

_CONNECT_TIMEOUT = 10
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
        terms = _Terms(self._name, setup, self.toolchains)
        try:
            self.slots: int = sum(self._client.nthreads().values())
            self._protections = _agreed(address, self._client.run(_admit, terms))
        except BaseException:
            self.close()
            raise
        # A task of its own, so that it travels once and the scheduler can make it again.
        self._terms = self._client.submit(evolve, terms, protections=self._protections, pure=False)

    def protections(self) -> tuple[str, ...]:
        return self._protections

    def submit(self, job: Job) -> Future[Outcome]:
        # On the client's own loop, where results that come together are fetched together.
        return asyncio.run_coroutine_threadsafe(self._outcome(job), self._client.loop.asyncio_loop)

    def close(self) -> None:
        with suppress(Exception):  # The cluster may be gone.
            self._client.run(_dismiss, self._name)
        self._client.close()

    async def _outcome(self, job: Job) -> Outcome:
        try:
            return await self._client.submit(
                _check, self._terms, job, key=f"check-{uuid4().hex}", pure=False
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


def _admit(terms: _Terms) -> tuple[str, ...] | str:
    """On a worker: its protections, or why it is refused."""
    try:
        return _checker_for(terms).protections()
    except HarnessError as error:
        return str(error)


def _dismiss(name: str) -> None:
    with _checkers_lock:
        if checker := _checkers.pop(name, None):
            checker.close()


def _check(terms: _Terms, job: Job) -> Outcome:
    try:
        checker = _checker_for(terms)
        if missing := set(terms.protections) - set(checker.protections()):
            raise InputError(f"it lacks protections: {', '.join(sorted(missing))}")
    except HarnessError as error:
        return CheckFault("cluster_fault", f"a worker that joined the cluster is refused: {error}")
    return checker.submit(job).result()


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


def _agreed(address: str, admitted: dict[str, tuple[str, ...] | str]) -> tuple[str, ...]:
    """The protections that every worker has."""
    if not admitted:
        raise InputError(f"the cluster at {address} has no workers. Start one with `dask worker`.")
    for worker, answer in admitted.items():
        if isinstance(answer, str):
            raise InputError(f"the worker at {worker} is refused: {answer}")
    first, *rest = admitted.values()
    return tuple(name for name in first if all(name in other for other in rest))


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
