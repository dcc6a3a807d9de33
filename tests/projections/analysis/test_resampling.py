from itertools import permutations
from statistics import fmean

import pytest
from run_builder import FAILED, GREEN, LOST, REPAIRED, plan_of, scores_of
from xmodel_harness.projections.analysis.arms import arms_of
from xmodel_harness.projections.analysis.resampling import curves_of


def curves(stories, tasks=1, turn_tokens=None, **settings):
    scores = scores_of(plan_of("a", tasks, samples=len(stories) // tasks, **settings), stories)
    for row, tokens in zip(scores.rows.values(), turn_tokens or (), strict=False):
        row.turn_tokens = tokens
    return curves_of(*arms_of(scores))


def test_resampling_is_the_mean_over_every_order_of_the_samples():
    tokens = [(10,), (20, 100), (40, 100, 200), (70,)]
    found = curves([GREEN, REPAIRED, FAILED, GREEN], turn_tokens=tokens)
    for k, point in enumerate(found.resampling, 1):
        spent, solved = [], []
        for order in permutations(tokens, k):
            first_green = next((n for n, each in enumerate(order) if len(each) == 1), k)
            spent.append(sum(each[0] for each in order[: first_green + 1]))
            solved.append(first_green < k)
        assert (point.tokens, point.solved) == pytest.approx((fmean(spent), fmean(solved)))
    assert [(p.tokens, p.solved) for p in found.repair] == [(35, 0.5), (85, 0.75), (135, 0.75)]


def test_both_ways_are_compared_at_the_tokens_that_both_reach():
    # A repair costs three attempts, so two attempts buy a third of one.
    (matched,) = curves([REPAIRED] * 2, turn_tokens=[(100, 300)] * 2).matched()
    assert (matched.repair.tokens, matched.resampling.tries) == (200, 2)
    assert (matched.repair.solved, matched.gain.value) == pytest.approx((1 / 3, 1 / 3))


def test_there_is_nothing_to_compare_without_samples_turns_or_failures():
    assert curves([REPAIRED]) is None
    assert curves([GREEN, "parse"], max_turns=1) is None
    assert curves([GREEN, LOST]) is None
    assert curves([GREEN, GREEN]).matched() == []
