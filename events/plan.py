"""What a run sets out to measure: its settings, models, cohorts and tasks."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from attrs import Factory, asdict, evolve, frozen

BYTES_PER_TOKEN = 4  # For estimates.
Command = tuple[str, ...]
Label = str | int | float | bool


class Key(NamedTuple):
    """Names one conversation. Samples count from 1."""

    model: str
    cohort: str
    task: str
    sample: int

    @property
    def name(self) -> str:
        return "/".join(map(str, self))


@frozen
class Usage:
    """Cached tokens are a part of the prompt's, and reasoning tokens of the completion's."""

    prompt_tokens: int = 0
    completion_tokens: int = 0
    cached_tokens: int = 0
    reasoning_tokens: int = 0
    estimated: bool = False

    @property
    def total(self) -> int:
        return self.prompt_tokens + self.completion_tokens


@frozen
class Price:
    """Money per million tokens, in one currency for the whole experiment."""

    input: float
    output: float
    cached_input: float | None = None

    def of(self, usage: Usage) -> float:
        cached_rate = self.input if self.cached_input is None else self.cached_input
        return (
            (usage.prompt_tokens - usage.cached_tokens) * self.input
            + usage.cached_tokens * cached_rate
            + usage.completion_tokens * self.output
        ) / 1e6


@frozen
class Model:
    """Secrets appear here only as the names of the variables that hold them."""

    id: str
    base_url: str
    api_key_env: str | None = None
    temperature: float | Literal["omit"] = 0
    max_tokens: int = 8192
    max_tokens_field: str = "max_tokens"
    body: dict[str, Any] = Factory(dict[str, Any])
    headers: dict[str, str] = Factory(dict[str, str])
    headers_env: dict[str, str] = Factory(dict[str, str])
    requests_per_second: float | None = None
    deadline: float = 600
    retry_waits: tuple[float, ...] = (1, 4, 16)
    ca_file: str | None = None
    price: Price | None = None

    @property
    def terms(self) -> dict[str, object]:
        """All the settings that decide a reply. Keys, deadlines, rates and prices do not."""
        return {
            "endpoint": self.base_url.rstrip("/"),
            "id": self.id,
            "temperature": "omit" if self.temperature == "omit" else float(self.temperature),
            "max_tokens": self.max_tokens,
            "max_tokens_field": self.max_tokens_field,
            "body": self.body,
            "headers": self.headers,
        }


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


@frozen
class Case:
    expected_stdout: str
    stdin: str = ""


@frozen
class Variant:
    """The keys of a task that one language replaces."""

    title: str | None = None
    description: str | None = None
    expected_stdout: str | None = None
    stdin: str | None = None
    cases: tuple[Case, ...] | None = None
    files: dict[str, str] | None = None
    hidden_files: dict[str, str] | None = None
    first_attempt: str | None = None
    reference_solution: str | None = None


@frozen
class Task:
    id: str
    description: str
    expected_stdout: str
    title: str = ""
    reference_solution: str | None = None
    stdin: str = ""
    cases: tuple[Case, ...] = ()
    files: dict[str, str] = Factory(dict[str, str])
    hidden_files: dict[str, str] = Factory(dict[str, str])
    first_attempt: str | None = None
    languages: dict[str, Variant | None] = Factory(dict[str, Variant | None])
    meta: dict[str, Label] = Factory(dict[str, Label])
    digest: str = ""

    @property
    def content(self) -> "Task":
        """All that can sway a result, so not the names, labels and reference."""
        return evolve(self, id="", title="", meta={}, reference_solution=None, digest="")

    def applies_to(self, extension: str) -> bool:
        return self.languages.get(extension, self) is not None

    def in_language(self, extension: str) -> "Task":
        """The task as a cohort with this extension meets it."""
        if not self.languages:
            return self
        variant = asdict(self.languages.get(extension) or Variant(), recurse=False)
        changes = {key: value for key, value in variant.items() if value is not None}
        return evolve(self, languages={}, **changes)


@frozen
class Limits:
    """What one command may use."""

    output_mb: int = 16
    memory_mb: int = 4096
    disk_mb: int = 1024
    processes: int = 128


@frozen
class Settings:
    max_turns: int = 5
    samples: int = 1
    token_budget: int = 500_000
    cost_budget: float | None = None
    match: Literal["exact", "trim"] | Command = "exact"
    show_expected: bool = False
    concurrency: int = 8
    seed: int = 0
    limits: Limits = Limits()


@frozen
class Scripted:
    content: str
    usage: Usage
    finish_reason: str | None = "stop"
    reasoning: str = ""


Script = dict[str, dict[str, dict[str, Scripted]]]
"""A mock file: replies by cohort, task id and turn number."""


@frozen
class Sources:
    """Where the run's inputs lay, with the home folder written as `~`."""

    here: str = "."
    specs: dict[str, str] = Factory(dict[str, str])
    answers: tuple[str, ...] = ()
    reuse: tuple[str, ...] = ()


@frozen
class Plan:
    """Models and cohorts keep the experiment's order; tasks are in order of id."""

    settings: Settings
    models: dict[str, Model]
    cohorts: dict[str, Cohort]
    tasks: dict[str, Task]
    sources: Sources = Sources()
    mock: Script | None = None

    @property
    def is_single(self) -> bool:
        """One model and one sample, so that outputs need not name either."""
        return len(self.models) == 1 and self.settings.samples == 1

    def pairs(self) -> Iterator[tuple[str, str]]:
        """Each cohort with each task that applies to it."""
        for name, cohort in self.cohorts.items():
            for task in self.tasks.values():
                if task.applies_to(cohort.extension):
                    yield name, task.id

    def conversations(self) -> Iterator[Key]:
        """Every planned conversation, in the order of the rows of scores.csv."""
        for cohort, task in self.pairs():
            for model in self.models:
                for sample in range(1, self.settings.samples + 1):
                    yield Key(model, cohort, task, sample)

    def task_for(self, cohort: str, task: str) -> Task:
        return self.tasks[task].in_language(self.cohorts[cohort].extension)
