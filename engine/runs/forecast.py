"""What a plan will cost, before it runs."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from attrs import frozen

from ...events.dialogue import messages
from ...events.model import BYTES_PER_TOKEN, Usage, cost_of, currency_of
from ...events.plan import Key, Plan
from ...events.task import listing
from ...projections.analysis.statistics import detectable_difference
from ...projections.render.layout import counted, money
from ..checks.checkers import CheckOptions
from ..inputs.experiment import Experiment
from ..sweep.reuse import Recall
from .pilot import Projection, project
from .starting import prepared

_SHORT_REPLY = 100  # Tokens.
_LONG_FEEDBACK = 1000
_REPAIRS = "a repair turn is bought only where it is new or its feedback has changed"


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
        *forecast(experiment.plan, services.recall),
    ]
    return "\n".join((*lines, "Nothing was spent."))


def forecast(plan: Plan, recall: Recall | None) -> Iterator[str]:
    settings = plan.settings
    yield (
        f"conversations: {sum(1 for _ in plan.conversations()):,} (models {len(plan.models)}, "
        f"cohorts {len(plan.cohorts)}, tasks {len(plan.tasks):,}, samples {settings.samples}), "
        f"each of up to {counted(settings.max_turns, 'turn')}"
    )
    if plan.imported is not None:
        yield "tokens: none, as the replies are imported"
    elif projection := recall and project(plan, recall):
        yield from _from_a_pilot(plan, projection)
    else:
        yield from _costs(plan, _bound(plan, worst=False), _bound(plan, worst=True))
        yield (
            f"  (from one {_SHORT_REPLY}-token reply each, to every turn at the output cap; "
            f"{BYTES_PER_TOKEN} bytes a token)"
        )
        yield "  For a close figure, run a few tasks with each model, and name that run in --reuse."
    tasks = min(Counter(cohort for cohort, _ in plan.pairs()).values())
    if (difference := detectable_difference(tasks, settings.samples)) is None:
        yield f"detectable difference: none, with only {counted(tasks, 'task')}. Add tasks."
    else:
        yield f"detectable difference: about {difference * 100:.0f} points of green rate"


def _from_a_pilot(plan: Plan, projection: Projection) -> Iterator[str]:
    if not projection.new:
        yield f"tokens: every first reply is recorded; {_REPAIRS}"
        return

    def scaled(factor: float) -> _Bound:
        cost = None if projection.money is None else projection.money * factor
        return _Bound(round(projection.tokens * factor), cost)

    error = projection.error or 0
    yield from _costs(plan, scaled(max(1 - error, 0)), scaled(1 + error), scaled(1))
    method = "too few for an interval" if projection.error is None else "at 95% confidence"
    yield (
        f"  (for the {counted(projection.new, 'conversation')} with no recorded first reply, "
        f"projected from the {projection.pilot:,} that --reuse measured, {method})"
    )
    yield f"  Where the first reply is recorded, {_REPAIRS}."


def _costs(plan: Plan, low: _Bound, high: _Bound, likely: _Bound | None = None) -> Iterator[str]:
    def about(in_words: Callable[[_Bound], str]) -> str:
        span = f"{in_words(low)} to {in_words(high)}"
        if low == high:
            return f"about {in_words(low)}"
        return f"about {in_words(likely)} ({span})" if likely else f"about {span}"

    unit = currency_of(plan.models)
    tokens, cap = plan.settings.token_budget, plan.settings.cost_budget
    outlook = _against(low.tokens, high.tokens, tokens, f"{tokens:,}")
    yield f"tokens: {about(lambda bound: f'{bound.tokens:,}')}{outlook}"
    if low.money is None or high.money is None:
        yield "money: unknown, as not every model has a `price`"
        return
    outlook = (
        ", with no budget" if cap is None else _against(low.money, high.money, cap, f"{cap:g}")
    )
    yield f"money: {about(lambda bound: money(bound.money, unit))}{outlook}"
    for name, model in plan.models.items():
        if model.price and model.price.table:
            yield f"  (the price of {name} is from {model.price.table})"


def _against(low: float, high: float, budget: float, shown: str) -> str:
    outlook = "is enough" if high <= budget else "may run out" if low <= budget else "is too small"
    return f"; the budget of {shown} {outlook}"


def _bound(plan: Plan, *, worst: bool) -> _Bound:
    tokens, cost = 0, 0.0
    for name, model in plan.models.items():
        for cohort, task in plan.pairs():
            for usage in _calls(plan, Key(name, cohort, task, 1), worst=worst):
                tokens += usage.total
                priced = cost_of(plan.models, name, usage, batch=model.batch)
                cost += math.nan if priced is None else priced
    samples = plan.settings.samples
    return _Bound(tokens * samples, None if math.isnan(cost) else cost * samples)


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
