"""A run's failures as tasks whose first attempt is given, so that cohorts repair the same ones."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from attrs import evolve

from ...events.dialogue import Turn
from ...events.plan import Key, Plan
from ...events.task import Submission, Task, Variant

_NOTHING_TO_REPAIR = (None, "no_code", "truncated", "compiler_crash")


class _Failure(NamedTuple):
    turn: int
    key: Key
    program: Submission


def repair_tasks(
    plan: Plan, conversations: Iterable[tuple[Key, list[Turn]]], per_task: int
) -> Iterator[Task]:
    """Up to `per_task` different failures of each task in each language, earliest turns first."""
    failures: dict[tuple[str, str], dict[str, _Failure]] = {}
    for key, turns in conversations:
        found = failures.setdefault((key.task, plan.cohorts[key.cohort].extension), {})
        for turn in turns:
            is_the_models = turn.reply.origin != "task"
            if is_the_models and turn.check and turn.check.error_class not in _NOTHING_TO_REPAIR:
                failure = _Failure(turn.check.turn, key, turn.submission)
                found[turn.program] = min(failure, found.get(turn.program, failure))
        for program in sorted(found, key=found.__getitem__)[per_task:]:
            del found[program]
    extensions = dict.fromkeys(cohort.extension for cohort in plan.cohorts.values())
    for task in plan.tasks.values():
        found_in = {extension: failures.get((task.id, extension), {}) for extension in extensions}
        programs = {ext: sorted(found.values()) for ext, found in found_in.items()}
        for index in range(max(map(len, programs.values()))):
            languages = {
                ext: _variant(task, ext, broken[index].program) if index < len(broken) else None
                for ext, broken in programs.items()
            }
            yield evolve(
                task,
                id=task.id if per_task == 1 else f"{task.id}-{index + 1}",
                languages=languages,
                reference_solution=None,
                first_attempt=None,
                harvested=True,
                digest="",
            )


def _variant(task: Task, extension: str, program: Submission) -> Variant:
    variant = task.languages.get(extension) or Variant()
    return evolve(variant, first_attempt=program, reference_solution=None)
