"""The report's charts, as inline SVG. Colours come from classes, as the CSP bars inline styles."""

from collections.abc import Callable, Iterable, Sequence

from ..analysis.arms import RATES, Arm, Metric, last_turn
from ..folds.scores import Scores
from ..render.figures import RATE_NAMES, milestones
from ..render.layout import MISSING, money, percent, percent_range, whole
from ..render.text import for_html

_COLOURS = 8
_QUARTERS = (0, 0.25, 0.5, 0.75, 1)
_TICKS = "".join(f'<text x="{at:.0%}" y="13">{at:.0%}</text>' for at in _QUARTERS[::2])
_AXIS = f"<span></span><svg class=axis aria-hidden=true>{_TICKS}</svg>"
_WIDTH, _HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM = 500, 300, 42, 495, 14, 275


def charts(scores: Scores, arms: Sequence[Arm]) -> str:
    colours = {name: f"c{number % _COLOURS}" for number, name in enumerate(scores.plan.cohorts)}
    rates = "".join(
        _rows(name.capitalize(), ((arm, *_interval(arm, metric)) for arm in arms), colours, _AXIS)
        for metric, name in zip(RATES, RATE_NAMES, strict=True)
    )
    costs = _bars("Tokens per green", arms, lambda arm: arm.tokens, whole, colours)
    if any(arm.cost for arm in arms):
        costs += _bars("Money per green", arms, _known_cost, money, colours)
    turns = last_turn(scores)
    curves = "".join(
        f"<h3>Green by turn{f': {for_html(model)}' * (len(scores.plan.models) > 1)}</h3>"
        + _curves([arm for arm in arms if arm.model == model], turns, colours)
        for model in scores.plan.models
    )
    return (
        f"<div class=pair><article>{rates}<p class=note>Dots are means over tasks, and "
        "bands their 95% intervals. Repair is green after a failed first attempt.</p></article>"
        f"<article>{curves}</article></div><div class=pair>{costs}</div>"
    )


def _known_cost(arm: Arm) -> float | None:
    return None if any(row.unpriced for row in arm.rows) else arm.cost


def _rows(
    title: str, rows: Iterable[tuple[Arm, str, str]], colours: dict[str, str], axis: str = ""
) -> str:
    """Each row is an arm, its marks, and their value in words."""
    body = "".join(
        f"<span>{for_html(arm.name)}</span>"
        f"<svg class={colours[arm.cohort]} aria-hidden=true>{marks}</svg><output>{words}</output>"
        for arm, marks, words in rows
    )
    return f"<h3>{title}</h3><div class=chart>{body}{axis}</div>"


def _interval(arm: Arm, metric: Metric) -> tuple[str, str]:
    marks = "".join(f'<line x1="{at:.0%}" x2="{at:.0%}" y2="100%"/>' for at in _QUARTERS)
    if rate := arm.rate(metric):
        marks += (
            f'<rect class=band x="{rate.low:.2%}" width="{rate.high - rate.low:.2%}" y="8" '
            f'height="10" rx="5"/><circle cx="{rate.value:.2%}" cy="13" r="5.5"/>'
        )
    return marks, percent_range(rate)


def _bars(
    title: str,
    arms: Sequence[Arm],
    total: Callable[[Arm], float | None],
    in_words: Callable[[float | None], str],
    colours: dict[str, str],
) -> str:
    amounts = [None if (spent := total(arm)) is None else arm.per_green(spent) for arm in arms]
    longest = max(filter(None, amounts), default=1)
    bar = '<rect width="{:.2%}" y="6" height="14" rx="3"/>'.format
    rows = (
        (arm, bar((amount or 0) / longest), in_words(amount))
        for arm, amount in zip(arms, amounts, strict=True)
    )
    return f"<article>{_rows(title, rows, colours)}</article>"


def _curves(arms: Sequence[Arm], turns: int, colours: dict[str, str]) -> str:
    def x(turn: int) -> str:
        return f"{_LEFT + (_RIGHT - _LEFT) * (turn - 0.75) / (turns - 0.5):.1f}"

    def y(rate: float) -> str:
        return f"{_BOTTOM - (_BOTTOM - _TOP) * rate:.1f}"

    marks = [
        f'<line x1="{_LEFT}" x2="{_RIGHT}" y1="{y(at)}" y2="{y(at)}"/>'
        f'<text class=y x="{_LEFT - 8}" y="{y(at)}">{at:.0%}</text>'
        for at in _QUARTERS
    ]
    marks += (f'<text x="{x(turn)}" y="{_HEIGHT - 6}">{turn}</text>' for turn in milestones(turns))
    legend: list[str] = []
    for arm in arms:
        rates = list(enumerate(arm.green_by_turn(turns), 1))
        path = " ".join(f"{x(turn)},{y(rate)}" for turn, rate in rates)
        dots = "".join(
            f'<circle cx="{x(turn)}" cy="{y(rate)}" r="4">'
            f"<title>{for_html(arm.name)}, turn {turn}: {percent(rate)}</title></circle>"
            for turn, rate in rates
        )
        colour, end = colours[arm.cohort], percent(rates[-1][1]) if rates else MISSING
        marks.append(f'<g class={colour}><polyline points="{path}"/>{dots}</g>')
        legend.append(f"<span><i class={colour}></i>{for_html(arm.cohort)} {end}</span>")
    return (
        f'<svg class=curves viewBox="0 0 {_WIDTH} {_HEIGHT}" role=img '
        f'aria-label="Green rate after each turn">{"".join(marks)}</svg>'
        f"<p class=legend>{''.join(legend)}</p>"
    )
