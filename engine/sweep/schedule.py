"""Which conversations a sweep takes up, and in what order."""

from collections.abc import Collection, Iterator
from hashlib import sha256

from ...events.plan import Key, Plan
from ...projections.folds.scores import Score
from ...projections.folds.state import RunState
from ..models.interface import LASTING_CAUSES
from .budget import Budget


def due(state: RunState, second_chances: Collection[str] = ()) -> list[Key]:
    """Conversations that have a reply go before new ones.

    A request that met a lasting fault is sent again only for the models in `second_chances`.
    """
    plan, rows = state.plan, state.scores.rows
    is_spent = Budget(state).is_spent

    def can_go_on(row: Score) -> bool:
        if row.status == "api_failure":
            return not is_spent and (
                row.key.model in second_chances or row.cause not in LASTING_CAUSES
            )
        return not (row.measured or (row.status == "budget_abort" and is_spent))

    def in_order() -> Iterator[Key]:
        started = {key: None for key, conversation in state.open.items() if conversation.turns}
        # One that is measured but still open lost only its ending in a crash.
        yield from (key for key in started if rows[key].measured or can_go_on(rows[key]))
        yield from (k for k in _shuffled(plan) if k not in started and can_go_on(rows[k]))

    # Those that the provider refused go last, or a few could stop every resume.
    return sorted(in_order(), key=lambda key: rows[key].status == "api_failure")


def _shuffled(plan: Plan) -> Iterator[Key]:
    """Tasks in a seeded order, each with all its cohorts and models."""
    seed = plan.settings.seed
    for task in sorted(plan.tasks, key=lambda task: sha256(f"{seed} {task}".encode()).digest()):
        cohorts = [n for n, c in plan.cohorts.items() if plan.tasks[task].applies_to(c.extension)]
        for sample in range(1, plan.settings.samples + 1):
            for model in plan.models:
                yield from (Key(model, cohort, task, sample) for cohort in cohorts)
