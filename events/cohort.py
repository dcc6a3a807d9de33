"""A cohort: one form of writing programs, and the commands that check them."""

from typing import Annotated, Literal

from attrs import Factory, frozen

from .ranges import Range, Seconds

Command = tuple[str, ...]
Match = Literal["exact", "trim", "tokens"] | Command


@frozen
class Stage:
    name: str
    command: Command
    timeout: Seconds = 60
    hidden: bool = False
    fault_statuses: tuple[Annotated[int, Range(1, 255)], ...] = ()


@frozen
class Example:
    """An exchange that is sent before the task, as if it had taken place."""

    user: str
    assistant: str


@frozen
class Ablation:
    """Marks a cohort that is another one, less a section of its spec."""

    cohort: str
    section: str


@frozen
class Cohort:
    """One form of writing programs. `spec` and `files` hold text; paths keep their `{here}`.

    `placeholders` are the keys of a task that are filled into `prompt`.
    """

    spec: str
    extension: str
    run: Command
    stages: tuple[Stage, ...] = ()
    timeout: Seconds = 5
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
    language: str = ""
    examples: tuple[Example, ...] = ()
    tests: Literal["hidden", "shown"] = "hidden"
    match: Match | None = None
    strip: tuple[str, ...] = ()
    crash_pattern: str | None = None
    placeholders: tuple[str, ...] = ("description",)
    ablation: Ablation | None = None
    spec_digest: str = ""
