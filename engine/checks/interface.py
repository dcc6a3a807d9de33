"""The one interface for checking a program."""

import copyreg
from concurrent.futures import Future
from operator import attrgetter
from typing import Any, Protocol

from attrs import fields, frozen

from ...events.task import Case, Submission, Task
from ...events.types import Step, Toolchain
from ..sandbox.interface import Denial


@frozen
class Job:
    """`task` is in the cohort's language.

    trusted      Runs unconfined. Only the user's own programs ever do.
    warms        The program is the user's own, so it may set off the filling of the build caches.
    watched      Reports all that confinement denies it, which is slower.
    by_status    A run that exits 0 passes, whatever it prints.
    stages       Ends after this many stages, and is green if they all pass.
    tries_match  Runs no program. The `match` command judges each expected output instead.
    """

    cohort: str
    task: Task
    program: Submission
    trusted: bool = False
    warms: bool = False
    watched: bool = False
    by_status: bool = False
    stages: int | None = None
    tries_match: bool = False


@frozen
class Verdict:
    """Green when `error_class` is None; else a step has `failed`, unless there was no program.

    `denied` is what confinement refused and may be to blame for. `is_unbuilt` says that the stages
    passed without making the file that the next command starts.
    """

    steps: tuple[Step, ...]
    error_class: str | None = None
    denied: tuple[Denial, ...] = ()
    is_unbuilt: bool = False


@frozen
class CheckFault:
    """No verdict, through no fault of the model. If `general`, other checks would meet it too."""

    cause: str
    detail: str
    general: bool = True
    denied: tuple[Denial, ...] = ()


Outcome = Verdict | CheckFault


def _pickle_by_fields(kind: type[Any]) -> None:
    """Twice as quick as the way of attrs, for what goes to a worker and back at every check."""
    values = attrgetter(*(field.name for field in fields(kind)))
    copyreg.pickle(kind, lambda instance: (kind, values(instance)))


for _kind in (Job, Task, Case, Verdict, Step):
    _pickle_by_fields(_kind)


def already(outcome: Outcome) -> Future[Outcome]:
    """For what needs no check."""
    done: Future[Outcome] = Future()
    done.set_result(outcome)
    return done


class Checker(Protocol):
    """`slots` is how many checks can run at once; `ail` names the AILang compiler, if in use."""

    slots: int
    toolchains: dict[str, Toolchain]
    ail: str | None

    def protections(self) -> tuple[str, ...]:
        """What confinement is in force. Raises InputError if it was wanted and there is none."""
        ...

    def environment(self) -> dict[str, str]:
        """The variables and limits that every program finds."""
        ...

    def submit(self, job: Job) -> Future[Outcome]: ...

    def wind_down(self) -> None:
        """Do the part of `close` that needs no waiting."""
        ...

    def close(self) -> None:
        """Abandon whatever is still running, and wait until all is cleaned up."""
        ...
