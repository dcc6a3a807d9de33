"""What a plan will cost, projected from the conversations that earlier runs have measured."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean, variance
from typing import NamedTuple

from ...events.model import BYTES_PER_TOKEN, Usage, cost_of
from ...events.plan import Plan
from ...projections.analysis.statistics import t_critical
from ...projections.folds.scores import Score, Scores
from ..sweep.reuse import Recall


class Projection(NamedTuple):
    """Of the `new` conversations. `error` is half a 95% interval, as a share of the total.

    It is None where the pilot has one task, and `money` is None where a price is missing.
    """

    new: int
    pilot: int
    tokens: float
    money: float | None
    error: float | None


class _Seen(NamedTuple):
    """One conversation of a pilot, as it would go with today's spec and price."""

    task: str
    tokens: float
    money: float


def project(plan: Plan, recall: Recall) -> Projection | None:
    """None unless the pilot has measured every model that has something left to do."""
    unpaid = (key for key in plan.conversations() if not recall.has_first_reply(key))
    new = Counter((key.model, key.cohort) for key in unpaid)
    tokens = money = deviation = 0.0
    fewest_tasks = len(plan.tasks)
    for (model, cohort), count in new.items():
        seen = list(_seen(plan, model, cohort, recall.earlier))
        if not seen:
            return None
        tokens += count * fmean(each.tokens for each in seen)
        money += count * fmean(each.money for each in seen)
        by_task: dict[str, list[float]] = {}
        for each in seen:
            by_task.setdefault(each.task, []).append(each.tokens)
        fewest_tasks = min(fewest_tasks, len(by_task))
        if len(by_task) > 1:
            # A task that is hard in one cohort is hard in all, so their errors add up in full.
            spread = variance(map(fmean, by_task.values()))
            deviation += count * math.sqrt(spread / len(by_task) + spread / count)
    error = (
        t_critical(fewest_tasks - 1) * deviation / tokens if tokens and fewest_tasks > 1 else None
    )
    pilot = sum(row.measured for scores in recall.earlier for row in scores.rows.values())
    return Projection(new.total(), pilot, tokens, None if math.isnan(money) else money, error)


def _seen(plan: Plan, model: str, cohort: str, pilots: Sequence[Scores]) -> Iterator[_Seen]:
    """In the same cohort where the pilot has it, and else in any."""
    rows = [
        (scores.plan, row)
        for scores in pilots
        if (scores.plan.mock is None) == (plan.mock is None)
        for key, row in scores.rows.items()
        if row.measured and row.tokens and scores.plan.models[key.model].id == plan.models[model].id
    ]
    spec_tokens = len(plan.cohorts[cohort].spec) // BYTES_PER_TOKEN
    for then, row in [each for each in rows if each[1].key.cohort == cohort] or rows:
        growth = len(plan.cohorts[cohort].spec) - len(then.cohorts[row.key.cohort].spec)
        calls = max(row.turns - row.supplied, 1)
        usage = _mean_call(row, calls, growth // BYTES_PER_TOKEN, spec_tokens)
        cost = cost_of(plan.models, model, usage, batch=plan.models[model].batch)
        yield _Seen(row.key.task, calls * usage.total, math.nan if cost is None else calls * cost)


def _mean_call(row: Score, calls: int, more_prompt: int, spec_tokens: int) -> Usage:
    prompt = max(round(row.prompt_tokens / calls) + more_prompt, 0)
    cached = min(round(row.cached_tokens / calls), prompt)
    written = min(round(row.cache_write_tokens / calls), prompt - cached)
    # A pilot pays to write the spec to the cache, which a long run reads nearly every time.
    read = max(cached, min(cached + written, spec_tokens))
    cached, written = read, cached + written - read
    return Usage(prompt, round(row.completion_tokens / calls), cached, cache_write_tokens=written)
