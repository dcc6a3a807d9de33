"""What a plan will cost, before it runs."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

from attrs import frozen

from ...events.dialogue import messages
from ...events.model import BYTES_PER_TOKEN, Usage
from ...events.plan import Key, Plan
from ...events.task import listing
from ...projections.analysis.statistics import detectable_difference
from ..checks.checkers import CheckOptions
from ..inputs.experiment import Experiment
from .sweeping import prepared

_SHORT_REPLY = 100  # Tokens.
_LONG_FEEDBACK = 1000


@frozen
class _Bound:
    tokens: int
    money: float | None


def dry_run(experiment: Experiment, out: Path, reuse: Sequence[Path], where: CheckOptions) -> str:
    """Meet every refusal that `run` would, then forecast."""
    with prepared(experiment, out, reuse, where) as (start, services):
        protections = ", ".join(services.checker.protections()) or "none"
    lines = [
        *([f"AILang compiler: {start.ail}"] if start.ail else []),
        f"references: {len(experiment.references):,}, all green",
        f"protections: {protections}",
        forecast(experiment.plan),
        *(["  (before --reuse, whose replies are free)"] if reuse else []),
    ]
    return "\n".join((*lines, "Nothing was spent."))


def forecast(plan: Plan) -> str:
    settings = plan.settings
    pairs = list(plan.pairs())
    low, high = _bound(plan, worst=False), _bound(plan, worst=True)
    lines = [
        f"conversations: {len(pairs) * len(plan.models) * settings.samples:,} (models "
        f"{len(plan.models)}, cohorts {len(plan.cohorts)}, tasks {len(plan.tasks):,}, samples "
        f"{settings.samples}), each of up to {settings.max_turns} turns",
        f"tokens: about {low.tokens:,} to {high.tokens:,}"
        + _against(low.tokens, high.tokens, settings.token_budget, f"{settings.token_budget:,}"),
    ]
    if low.money is None or high.money is None:
        lines.append("money: unknown, as not every model has a `price`")
    else:
        cap = settings.cost_budget
        against = (
            ", with no budget" if cap is None else _against(low.money, high.money, cap, f"{cap:g}")
        )
        lines.append(f"money: about {low.money:,.4f} to {high.money:,.4f}{against}")
    lines.append(
        f"  (from one {_SHORT_REPLY}-token reply each, to every turn at the output cap; "
        f"{BYTES_PER_TOKEN} bytes a token)"
    )
    tasks = min(sum(cohort == name for cohort, _ in pairs) for name in plan.cohorts)
    if (difference := detectable_difference(tasks, settings.samples)) is None:
        lines.append(f"detectable difference: none, as {tasks} tasks are too few. Add tasks.")
    else:
        lines.append(f"detectable difference: about {difference * 100:.0f} points of green rate")
    return "\n".join(lines)


def _against(low: float, high: float, budget: float, shown: str) -> str:
    outlook = "is enough" if high <= budget else "may run out" if low <= budget else "is too small"
    return f"; the budget of {shown} {outlook}"


def _bound(plan: Plan, *, worst: bool) -> _Bound:
    tokens, money = 0, 0.0
    for name, model in plan.models.items():
        for cohort, task in plan.pairs():
            for usage in _calls(plan, Key(name, cohort, task, 1), worst=worst):
                tokens += usage.total
                money += model.price.of(usage) if model.price else math.nan
    samples = plan.settings.samples
    return _Bound(tokens * samples, None if math.isnan(money) else money * samples)


def _calls(plan: Plan, key: Key, *, worst: bool) -> Iterator[Usage]:
    supplied = plan.task_for(key.cohort, key.task).first_attempt
    texts = [message["content"] for message in messages(plan, key, ())] + [listing(supplied or "")]
    prompt = math.ceil(sum(len(text.encode()) for text in texts) / BYTES_PER_TOKEN)
    cap = plan.models[key.model].max_tokens
    calls = plan.settings.max_turns - (supplied is not None)
    for call in range(calls if worst else min(calls, 1)):
        yield Usage(
            prompt + call * (cap + _LONG_FEEDBACK), cap if worst else min(cap, _SHORT_REPLY)
        )
