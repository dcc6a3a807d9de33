"""Like with like across two runs."""

from collections.abc import Collection
from typing import NamedTuple

from ...events.errors import InputError
from ...events.plan import Plan
from ..folds.scores import Scores
from .arms import Arm, arms_of


class PairedArms(NamedTuple):
    """`changed` has the tasks that both hold, but with other content."""

    old: Arm
    new: Arm
    changed: set[str]

    @property
    def tasks(self) -> set[str]:
        """Those that are the same on both sides."""
        return (self.old.tasks.keys() & self.new.tasks.keys()) - self.changed


def paired_arms(a: Scores, b: Scores) -> list[PairedArms]:
    """By name. Where each run has only one model, or one cohort, whatever its name."""
    models = _counterparts("model", a.plan.models, b.plan.models)
    cohorts = _counterparts("cohort", a.plan.cohorts, b.plan.cohorts)
    later = {arm.key: arm for arm in arms_of(b)}
    pairs: list[PairedArms] = []
    for old in arms_of(a):
        if new := later.get((models.get(old.model, ""), cohorts.get(old.cohort, ""))):
            shared = old.tasks.keys() & new.tasks.keys()
            changed = {task for task in shared if not _is_same(task, a.plan, old, b.plan, new)}
            pairs.append(PairedArms(old, new, changed))
    return pairs


def _counterparts(kind: str, a: Collection[str], b: Collection[str]) -> dict[str, str]:
    if len(a) == len(b) == 1:
        return dict(zip(a, b, strict=True))
    if shared := {name: name for name in a if name in b}:
        return shared
    raise InputError(
        f"the runs cannot be paired: they share no {kind}. "
        f"One has {', '.join(a)} and the other {', '.join(b)}."
    )


def _is_same(task: str, plan_a: Plan, a: Arm, plan_b: Plan, b: Arm) -> bool:
    """An edit to another language's variant, or to a mere label, does not change a task."""
    digest = plan_a.tasks[task].digest
    if digest and digest == plan_b.tasks[task].digest:
        return True
    return plan_a.task_for(a.cohort, task).content == plan_b.task_for(b.cohort, task).content
