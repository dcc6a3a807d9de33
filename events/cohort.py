"""A cohort: one form of writing programs, and the commands that check them."""

from typing import Literal

from attrs import Factory, frozen

Command = tuple[str, ...]


@frozen
class Stage:
    name: str
    command: Command
    timeout: float = 60
    hidden: bool = False
    fault_statuses: tuple[int, ...] = ()


@frozen
class Cohort:
    """One form of writing programs. `spec` and `files` hold text; paths keep their `{here}`."""

    spec: str
    extension: str
    run: Command
    stages: tuple[Stage, ...] = ()
    timeout: float = 5
    feedback: Literal["full", "stripped", "none"] = "full"
    env: dict[str, str] = Factory(dict[str, str])
    uses: tuple[str, ...] = ()
    writable: tuple[str, ...] = ()
    version: Command = ()
    program: str = ""
    files: dict[str, str] = Factory(dict[str, str])
    prompt: str = "{description}"
    extract: Literal["fenced", "raw"] = "fenced"
    tags: tuple[str, ...] = ()
    error_pattern: str | None = None
    spec_digest: str = ""
