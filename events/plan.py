"""What a run sets out to measure: its settings, models, cohorts and tasks."""

from collections.abc import Iterator
from hashlib import sha256
from typing import Annotated, Literal, NamedTuple

from attrs import Factory, frozen

from .cohort import Cohort, Match
from .model import Model, Usage
from .ranges import Range
from .task import Task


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
class Limits:
    """What one command may use."""

    output_mb: Annotated[int, Range(1, 1024)] = 16
    memory_mb: Annotated[int, Range(256, 10**7)] = 4096
    disk_mb: Annotated[int, Range(1, 10**7)] = 1024
    processes: Annotated[int, Range(1, 100_000)] = 128
    stack_mb: Annotated[int, Range(1, 10**5)] = 256


@frozen
class Settings:
    max_turns: Annotated[int, Range(1, 1000)] = 5
    samples: Annotated[int, Range(1, 100_000)] = 1
    token_budget: int = 500_000
    cost_budget: float | None = None
    match: Match = "exact"
    show_expected: bool = False
    concurrency: Annotated[int, Range(1, 4096)] = 8
    seed: int = 0
    limits: Limits = Limits()
    tolerance: float = 0
    all_cases: bool = False
    baseline: str | None = None
    metric: Literal["green", "first_attempt", "by_turn", "repair"] = "green"
    artifacts: bool = True
    stop_early: bool = False
    margin: Annotated[float, Range(0, 1)] | None = None


@frozen
class Scripted:
    content: str
    usage: Usage
    finish_reason: str | None = "stop"
    reasoning: str = ""


Script = dict[str, dict[str, dict[str, Scripted]]]
"""A mock file: replies by cohort, task id and turn number."""

Generations = dict[str, dict[str, tuple[str, ...]]]
"""Replies that were made elsewhere: by model and task id, one for each sample."""


@frozen
class Sources:
    """Where the run's inputs lay, with the home folder written as `~`.

    `spec_parts` has the digest of each file that went into a spec, by its path.
    """

    here: str = "."
    spec_parts: dict[str, str] = Factory(dict[str, str])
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
    imported: Generations | None = None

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
                for sample in range(1, self.samples_of(model, task) + 1):
                    yield Key(model, cohort, task, sample)

    def task_order(self) -> list[str]:
        """The seeded order in which tasks start."""
        seed = self.settings.seed
        return sorted(self.tasks, key=lambda task: sha256(f"{seed} {task}".encode()).digest())

    def samples_of(self, model: str, task: str) -> int:
        """A task that an import lacks still has one conversation, which goes unmeasured."""
        if self.imported is None:
            return self.settings.samples
        return len(self.imported[model].get(task, ())) or 1

    def task_for(self, cohort: str, task: str) -> Task:
        return self.tasks[task].in_language(self.cohorts[cohort].extension)
