"""Studies with known true rates, drawn at random and stopped by the product's own rule."""

import random
from collections import Counter
from statistics import fmean
from typing import NamedTuple

from run_builder import plan_of
from xmodel_harness.events.types import RunStarted
from xmodel_harness.projections.analysis.standings import standings_of
from xmodel_harness.projections.analysis.stopping import look_sizes, take_look
from xmodel_harness.projections.folds.scores import Scores


class Study(NamedTuple):
    """`rates` are the cohorts' true green rates; each further model is 10 points weaker.

    `lost` is the chance that a conversation goes unmeasured. With `is_loss_biased`, only the
    first cohort's failures are lost, which flatters it.
    """

    rates: tuple[float, ...]
    tasks: int = 200
    models: int = 1
    samples: int = 1
    lost: float = 0
    is_loss_biased: bool = False
    margin: float | None = None

    def true_rate(self, cohort, model=None):
        """Cohorts and models are named by their numbers. With no model, the mean over all."""
        models = range(self.models) if model is None else [int(model)]
        return fmean(self.rates[int(cohort)] - 0.1 * each for each in models)


def stopped_run(study, seed):
    """Tasks differ in difficulty, and each suits one cohort more than another."""
    rng = random.Random(seed)
    cohorts, models = (list(map(str, range(n))) for n in (len(study.rates), study.models))
    settings = {"samples": study.samples, "stop_early": True, "margin": study.margin}
    plan = plan_of(cohorts, study.tasks, models, max_turns=1, seed=seed, **settings)
    scores = Scores(RunStarted("1.0", plan))
    rows_of = {task: [] for task in plan.task_order()}
    for row in scores.rows.values():
        rows_of[row.key.task].append(row)
    waiting, stopped, done = list(rows_of.values()), set(), 0
    for size in look_sizes(plan):
        for rows in waiting[done:size]:
            difficulty = rng.uniform(-0.7, 0.7)
            ease = {cohort: difficulty + rng.uniform(-0.3, 0.3) for cohort in cohorts}
            for row in rows:
                if row.key[:2] not in stopped:
                    _draw(row, study, ease[row.key.cohort], rng)
        scores.looks.append(take_look(scores, size))
        stopped.update(scores.looks[-1].stopped)
        done = size
        if len(stopped) == len(cohorts) * len(models):
            break
    return scores


def _draw(row, study, ease, rng):
    rate = study.true_rate(row.key.cohort, row.key.model)
    is_green = rng.random() < rate + ease * min(rate, 1 - rate)
    can_be_lost = not study.is_loss_biased or (row.key.cohort == "0" and not is_green)
    row.began = True
    if can_be_lost and rng.random() < study.lost:
        row.status = "api_failure"
    elif is_green:
        row.status = "green"
    else:
        row.status, row.failures = "turn_limit", ("output",)


class Findings(NamedTuple):
    """Shares: of the runs, of the intervals, and of the planned conversations."""

    false_verdicts: float
    false_in_any_model: float
    best_found: float
    differences_covered: float
    rates_covered: float
    bought: float


def findings(study, runs):
    """A run's verdict is false if any pair is decided, or put within the margin, wrongly."""
    counts, differences, rates, bought = Counter(), [], [], []
    for seed in range(runs):
        scores = stopped_run(study, seed)
        standings = standings_of(scores)
        group = standings.overall.group
        green = [each for each in standings.comparisons if each.metric == "green"]
        false = [each for each in green if _is_false(each, study)]
        counts["false"] += any(each.group == group for each in false)
        counts["false anywhere"] += bool(false)
        counts["found"] += standings.best == str(study.rates.index(max(study.rates)))
        differences += (_covers(each, study) for each in standings.deciding(group))
        rates += (r.low <= study.true_rate(r.name) <= r.high for r in standings.overall.rows)
        bought.append(fmean(row.began for row in scores.rows.values()))
    shares = (counts[name] / runs for name in ("false", "false anywhere", "found"))
    return Findings(*shares, fmean(differences), fmean(rates), fmean(bought))


def _gap(comparison, study):
    return study.rates[int(comparison.b)] - study.rates[int(comparison.a)]


def _is_false(comparison, study):
    gap = _gap(comparison, study)
    if comparison.better is not None:
        return gap <= 0 if comparison.better == comparison.b else gap >= 0
    return comparison.is_within(study.margin) and abs(gap) > study.margin


def _covers(comparison, study):
    """Only the widest interval allows for losses that depend on the outcome."""
    if study.is_loss_biased:
        return comparison.widest_low <= _gap(comparison, study) <= comparison.widest_high
    return comparison.low <= _gap(comparison, study) <= comparison.high
