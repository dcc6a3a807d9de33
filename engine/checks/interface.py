"""The one interface for checking a program."""

from concurrent.futures import Future
from typing import Protocol

from attrs import frozen

from ...events.task import Submission, Task
from ...events.types import Step, Toolchain

CANNOT_START = "cannot start"  # How the diagnostic begins when the built program is not there.


@frozen
class Job:
    """`task` is in the cohort's language. Only the user's own programs are ever `trusted`."""

    cohort: str
    task: Task
    program: Submission
    trusted: bool = False


@frozen
class Verdict:
    """Green when `error_class` is None; else a step has `failed`, unless there was no program."""

    steps: tuple[Step, ...]
    error_class: str | None = None


@frozen
class CheckFault:
    """No verdict, through no fault of the model. If `general`, other checks would meet it too."""

    cause: str
    detail: str
    general: bool = True


Outcome = Verdict | CheckFault


class Checker(Protocol):
    """`slots` is how many checks can run at once; `ail` names the AILang compiler, if in use."""

    slots: int
    toolchains: dict[str, Toolchain]
    ail: str | None

    def protections(self) -> tuple[str, ...]:
        """What confinement is in force. Raises InputError if it was wanted and there is none."""
        ...

    def submit(self, job: Job) -> Future[Outcome]: ...

    def close(self) -> None:
        """Abandon whatever is still running."""
        ...
