"""Who is compared with whom in one run: its cohorts within each model, or the other way round."""

from collections.abc import Sequence
from itertools import combinations
from typing import Literal, NamedTuple

from ...events.plan import Plan

Across = Literal["cohorts", "models"]

# Pairs grow with the square, so more contenders than this are each compared with the first alone.
MOST_IN_ALL_PAIRS = 8


class Contest(NamedTuple):
    """The `contenders` are compared within each of the `groups`: with the `baseline`, if any.

    One that is `ablated` is compared only with the cohort that it was cut from.
    """

    across: Across
    contenders: Sequence[str]
    groups: Sequence[str]
    baseline: str | None
    ablated: dict[str, str]

    @property
    def pairs(self) -> list[tuple[str, str]]:
        whole = [name for name in self.contenders if name not in self.ablated]
        if self.baseline is None:
            pairs = list(combinations(whole, 2))
        else:
            pairs = [(self.baseline, other) for other in whole if other != self.baseline]
        return pairs + [(source, name) for name, source in self.ablated.items()]

    @property
    def ranked(self) -> list[str]:
        """The contenders that are compared with the leader, or else with the baseline."""
        sources = self.ablated
        return [n for n in self.contenders if n not in sources or sources[n] == self.baseline]

    def arm(self, contender: str, group: str) -> tuple[str, str]:
        """The names of a model and a cohort."""
        return (group, contender) if self.across == "cohorts" else (contender, group)


def contest_of(plan: Plan, across: Across | None = None) -> Contest:
    """Unless told, it is between the cohorts; with only one of them, between the models."""
    models = list(plan.models)
    cohorts = [
        name
        for name, cohort in plan.cohorts.items()
        if any(task.applies_to(cohort.extension) for task in plan.tasks.values())
    ]
    if across == "models" or (across is None and len(cohorts) == 1 < len(models)):
        return Contest("models", models, cohorts, _baseline(models, None), {})
    ablated = {
        name: ablation.cohort
        for name in cohorts
        if (ablation := plan.cohorts[name].ablation) and ablation.cohort in cohorts
    }
    whole = [name for name in cohorts if name not in ablated]
    declared = whole[0] if ablated and len(whole) == 1 else plan.settings.baseline
    return Contest("cohorts", cohorts, models, _baseline(whole, declared), ablated)


def _baseline(contenders: Sequence[str], declared: str | None) -> str | None:
    if declared in contenders:
        return declared
    return contenders[0] if len(contenders) > MOST_IN_ALL_PAIRS else None
