import math
import random

import numpy as np
import pytest
from scipy import stats
from xmodel_harness.projections.analysis.statistics import (
    detectable_difference,
    difference_estimate,
    fewest_deciding_tasks,
    holm,
    pass_at_k,
    rate_estimate,
    sign_flip_p,
    t_critical,
    unbounded_difference_estimate,
)


def test_t_quantiles_match_scipy():
    for freedom in (*range(1, 70), 1000, 300_000):
        assert t_critical(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=1e-8)


def test_t_quantiles_match_scipy_at_the_strictest_level_of_a_look():
    for freedom in (2, 3, 10, 59, 60, 1000):
        assert t_critical(freedom, 1e-6) == pytest.approx(stats.t.isf(5e-7, freedom), rel=1e-5)


def test_a_rate_has_the_t_interval_of_its_padded_tasks():
    means = [0.2, 0.4, 1, 0, 0.6, 0.6, 0.8, 0.4]
    expected = stats.ttest_1samp([*means, 0, 1], 0).confidence_interval()
    assert rate_estimate(means)[:3] == pytest.approx((0.5, *expected))
    assert rate_estimate([1] * 4).high == 1


def test_a_difference_has_the_t_interval_of_its_weighted_padding():
    differences = [1, 0, 0, -0.4, 0.6, 0, 1, 0.2]
    values, doubled_weights = [*differences, -1, 0, 1], [2] * 8 + [1, 2, 1]
    doubled = np.repeat(values, doubled_weights)
    expected = stats.t.interval(0.95, 9, doubled.mean(), math.sqrt(doubled.var() / 9))
    assert difference_estimate(differences)[:3] == pytest.approx((0.3, *expected))


@pytest.mark.parametrize(("wins", "losses"), [(1, 0), (5, 0), (6, 0), (3, 9), (2600, 2400)])
def test_one_sample_gives_exact_mcnemar(wins, losses):
    p = sign_flip_p([1] * wins + [0] * 7 + [-1] * losses)
    assert p == pytest.approx(stats.binomtest(wins, wins + losses).pvalue)


@pytest.mark.parametrize("reach", [2, 5, 20_000])
def test_sign_flips_match_scipy_s_enumeration(reach):
    rng = random.Random(reach)
    for _ in range(8):
        differences = [rng.randint(-reach // 2, reach) for _ in range(9)]
        exact = stats.permutation_test([differences], np.sum, permutation_type="samples")
        assert sign_flip_p(differences) == pytest.approx(exact.pvalue)


@pytest.mark.parametrize(("tasks", "reach"), [(60, 10**5), (200, 10**5), (1000, 5)])
def test_sign_flips_beyond_counting_are_close_to_simulation(tasks, reach):
    rng = np.random.default_rng(1)
    differences = rng.integers(-reach, reach + 1, tasks)
    while not 1.8 < differences.sum() / np.linalg.norm(differences) < 2.2:
        differences = rng.integers(-reach, reach + 1, tasks)
    flipped = rng.choice(np.int8([-1, 1]), (10_000, tasks)) @ differences
    simulated = np.mean(abs(flipped) >= differences.sum())
    assert sign_flip_p(differences.tolist()) == pytest.approx(simulated, abs=0.007)


def test_rounding_to_a_grid_keeps_small_differences_beside_huge_ones():
    assert sign_flip_p([10**9, 10**9 + 1, *range(1, 29)]) == 2 / 2**30


def test_no_difference_is_no_evidence():
    assert sign_flip_p([]) == sign_flip_p([0, 0]) == sign_flip_p([3, -3]) == 1


def test_holm_steps_down_and_never_reorders():
    assert holm([0.01, 0.04, 0.03, 0.005, 0.9]) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.9])


def test_pass_at_k_is_hypergeometric_and_undefined_beyond_the_samples():
    assert pass_at_k(10, 3, 4) == pytest.approx(stats.hypergeom(10, 3, 4).sf(0))
    assert pass_at_k(3, 3, 4) is None


@pytest.mark.parametrize("comparisons", [1, 2, 3, 28])
def test_the_fewest_deciding_tasks_just_decide(comparisons):
    fewest = fewest_deciding_tasks(comparisons)
    too_few, enough = (sign_flip_p([1] * tasks) * comparisons for tasks in (fewest - 1, fewest))
    assert enough < 0.05 <= too_few


def share_covered(estimates, truth):
    return np.mean([low <= truth <= high for _, low, high, _ in estimates])


@pytest.mark.parametrize("tasks", [4, 10, 30, 100])
@pytest.mark.parametrize("samples", [1, 5])
@pytest.mark.parametrize("rate", [0.5, 0.9])
def test_intervals_cover_the_truth_when_tasks_vary_in_difficulty(tasks, samples, rate):
    rng = np.random.default_rng(0)
    chances = rng.beta(rate, 1 - rate, (1000, tasks))
    a, b = (rng.binomial(samples, chances * share) / samples for share in (1, 0.85))
    assert share_covered(map(rate_estimate, a.tolist()), rate) >= 0.93
    assert share_covered(map(difference_estimate, (b - a).tolist()), -0.15 * rate) >= 0.93


@pytest.mark.parametrize("tasks", [4, 10, 30, 100])
def test_token_intervals_cover_the_truth_when_some_conversations_run_long(tasks):
    rng = np.random.default_rng(0)
    a, b = (1000 * rng.geometric(chance, (1000, tasks)) for chance in (0.7, 0.5))
    estimates = map(unbounded_difference_estimate, (b - a).tolist())
    assert share_covered(estimates, 1000 / 0.5 - 1000 / 0.7) >= 0.92


@pytest.mark.parametrize(("tasks", "samples"), [(10, 1), (30, 1), (30, 5), (200, 1)])
def test_the_detectable_difference_is_found_about_four_times_in_five(tasks, samples):
    gap, rng = detectable_difference(tasks, samples), np.random.default_rng(0)
    # A beta whose parameters add up to 1 makes a task's samples correlate by a half.
    a, b = (
        rng.binomial(samples, rng.beta(rate, 1 - rate, (500, tasks)))
        for rate in (0.5 - gap / 2, 0.5 + gap / 2)
    )
    assert 0.72 < np.mean([sign_flip_p(draw) < 0.05 for draw in (b - a).tolist()]) < 0.9


def test_five_tasks_detect_nothing():
    assert detectable_difference(5, 100) is None
    assert 0.9 < detectable_difference(6, 1) <= 1
