"""Intervals, tests and power, with the task as the unit. Plain Python, so that it loads at once."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

ALPHA = 0.05
_POWER = 0.8
_COUNTING_BUDGET = 80_000_000  # Bit operations for one test: a few milliseconds.
_COARSEST_GRID = 20  # Steps in the mean difference, below which rounding is too crude.


class Estimate(NamedTuple):
    """A plain mean and its interval. `spread` is the padded standard deviation of a task."""

    value: float
    low: float
    high: float
    spread: float


def rate_estimate(task_means: Sequence[float], level: float = ALPHA) -> Estimate:
    """A `level` is two-sided: 0.05 gives a 95% interval."""
    return _clipped(_padded(task_means, ((0, 1), (1, 1)), level), 0, 1)


def difference_estimate(differences: Sequence[float], level: float = ALPHA) -> Estimate:
    """For differences of rates."""
    return _clipped(_padded_around_zero(differences, 1, level), -1, 1)


def unbounded_difference_estimate(differences: Sequence[float], level: float = ALPHA) -> Estimate:
    """For differences with no natural range: the largest one seen stands in for it."""
    return _padded_around_zero(differences, max(map(abs, differences)), level)


def _padded_around_zero(values: Sequence[float], reach: float, level: float) -> Estimate:
    return _padded(values, ((-reach, 0.5), (0, 1), (reach, 0.5)), level)


def _padded(
    values: Sequence[float], padding: Sequence[tuple[float, float]], level: float
) -> Estimate:
    """A t interval, with two tasks' worth of (value, weight) padding added to the values.

    Without it, a few tasks that all went alike would give an interval of no width.
    """
    count, total = len(values) + 2, math.fsum(values)
    centre = (total + sum(weight * value for value, weight in padding)) / count
    squares = math.fsum([(value - centre) ** 2 for value in values])
    squares += sum(weight * (value - centre) ** 2 for value, weight in padding)
    spread = math.sqrt(squares / (count - 1))
    margin = t_critical(count - 1, level) * spread / math.sqrt(count)
    return Estimate(total / len(values), centre - margin, centre + margin, spread)


def _clipped(estimate: Estimate, least: float, most: float) -> Estimate:
    return estimate._replace(low=max(estimate.low, least), high=min(estimate.high, most))


@cache
def t_critical(freedom: int, level: float = ALPHA) -> float:
    """The size that Student's t exceeds, on either side, with the chance `level`."""
    if freedom < 60:
        angle = _least(lambda angle: _t_within(angle, freedom) >= 1 - level, 0, math.pi / 2)
        return math.sqrt(freedom) * math.tan(angle)
    z = _z_critical(level)
    cornish_fisher = (
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return sum(term / freedom**power for power, term in enumerate(cornish_fisher))


@cache
def _z_critical(level: float) -> float:
    return _least(lambda z: _z_beyond(z) <= level, 0, 40)


def _z_beyond(z: float) -> float:
    """P(|Z| > z) for a standard normal Z."""
    return math.erfc(z / math.sqrt(2))


def _t_within(angle: float, freedom: int) -> float:
    """P(|T| < sqrt(freedom) * tan(angle)), by the finite series for whole degrees of freedom."""
    cosine, odd = math.cos(angle), freedom % 2
    series, term = 0.0, cosine**odd
    for power in range(odd, freedom - 1, 2):
        series += term
        term *= cosine**2 * (power + 1) / (power + 2)
    series *= math.sin(angle)
    return (angle + series) * 2 / math.pi if odd else series


def _least(holds: Callable[[float], bool], low: float, high: float) -> float:
    """Where a condition that holds at `high` starts to hold."""
    for _ in range(45):
        middle = (low + high) / 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high


def sign_flip_p(differences: Sequence[int]) -> float:
    """Two-sided. The differences are whole numbers in any unit, so that ties are exact.

    Where counting every flip would be slow, their sizes are rounded to a grid, which leaves the
    test valid as it ignores their signs. Where that would be crude, the sum is taken as normal.
    """
    if sum(differences) == 0:
        return 1.0
    unit = math.gcd(*differences)
    steps = [difference // unit for difference in differences if difference]
    count, total = len(steps), sum(map(abs, steps))
    affordable = _COUNTING_BUDGET // count**2
    if total > max(affordable, count):
        if affordable < _COARSEST_GRID * count:
            z_squared = (abs(sum(steps)) - 1) ** 2 / sum(step * step for step in steps)
            return _z_beyond(math.sqrt(z_squared))
        steps = [round(step * affordable / total) or (1 if step > 0 else -1) for step in steps]
    sizes = sorted(map(abs, steps))
    lesser_side = (sum(sizes) - abs(sum(steps))) // 2
    return min(1.0, 2 * _subsets_within(sizes, lesser_side) / 2**count)


def _subsets_within(sizes: Sequence[int], limit: int) -> int:
    """How many subsets of the ascending sizes add up to `limit` at most."""
    if sizes[-1] == 1:
        subsets = ways = 1
        for taken in range(limit):
            ways = ways * (len(sizes) - taken) // (taken + 1)
            subsets += ways
        return subsets
    # One long integer holds the number of subsets for each sum, in digits of `width` bits.
    width = len(sizes) + 1
    within = (1 << width * (limit + 1)) - 1
    by_sum = 1
    for size in sizes:
        by_sum += (by_sum << width * size) & within
    return by_sum % ((1 << width) - 1)  # The sum of the digits, as in casting out nines.


def holm(p_values: Sequence[float]) -> list[float]:
    corrected = [1.0] * len(p_values)
    floor = 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        corrected[index] = floor = max(floor, min(1.0, p_values[index] * (len(p_values) - rank)))
    return corrected


@cache
def pass_at_k(samples: int, green: int, k: int) -> float | None:
    return None if samples < k else 1 - math.comb(samples - green, k) / math.comb(samples, k)


def fewest_deciding_tasks(comparisons: float = 1) -> int:
    """With fewer differing tasks than this, even a clean sweep is not significant."""
    return math.floor(math.log2(2 * comparisons / ALPHA)) + 1


def tasks_to_detect(gap: float, spread: float, comparisons: float = 1) -> float:
    """Roughly how many tasks give the sign-flip test 80% power against a gap in a rate."""
    z_level, z_power = _z_critical(ALPHA / comparisons), _z_critical(2 * (1 - _POWER))
    noise = z_level * math.hypot(gap, spread) + z_power * spread
    # Solves gap * n - 1 = noise * sqrt(n), where the 1 corrects for continuity.
    return ((noise + math.sqrt(noise**2 + 4 * gap)) / (2 * gap)) ** 2


def detectable_difference(tasks: int, samples: int) -> float | None:
    """The smallest gap between two green rates that this many tasks find four times in five.

    Assumes rates around 50%, where gaps are hardest to see, and that a task's samples correlate
    by 0.5. None if no gap at all could be significant.
    """
    if tasks < fewest_deciding_tasks():
        return None

    def is_detected(gap: float) -> bool:
        variance = (1 - gap**2) / 2 * (1 + (samples - 1) / 2) / samples
        return tasks_to_detect(gap, math.sqrt(variance)) <= tasks

    return _least(is_detected, 0, 1)
