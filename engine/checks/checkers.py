"""Choosing where a plan's programs are checked."""

from collections.abc import Generator, Iterable
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypedDict

from ...events.plan import Plan
from ..paths import portable
from ..toolchains.resolved import Setup
from .interface import Checker
from .local import LocalChecker


class CheckOptions(TypedDict, total=False):
    """`cluster` is the address of a Dask scheduler. Programs are confined unless told not."""

    cluster: str | None
    confined: bool


@contextmanager
def open_checker(plan: Plan, runs: Iterable[Path], where: CheckOptions) -> Generator[Checker]:
    """Programs cannot read the folders in `runs`, nor anything that holds answers."""
    sources = plan.sources
    private = (*sources.answers, *sources.reuse, *map(portable, runs))
    setup = Setup(plan.cohorts, plan.settings, sources.here, private, where.get("confined", True))
    if address := where.get("cluster"):
        from .cluster import ClusterChecker

        checker = ClusterChecker(setup, address)
    else:
        checker = LocalChecker(setup)
    with closing(checker):
        yield checker
