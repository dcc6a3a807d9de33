"""The charts as data. Places run from 0 to 1, so that the templates can draw them at any size."""

import colorsys
import math
import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from rich.cells import cell_len

from ..analysis.arms import RATES, Arm, Metric, arms_of, known_cost, last_turn
from ..analysis.resampling import Point, curves_of
from ..analysis.standings import Ranking, Standings, standings_of
from ..folds.scores import Scores
from ..render.figures import milestones
from ..render.layout import money, percent, percent_between, whole
from ..render.standings import standings_tables
from ..render.text import one_line
from ..render.verdict import MEASURES
from .conversations import origin_of
from .templating import TEMPLATES

_PALETTE = ("#3b74e0", "#e07b1f", "#14a08c", "#b45bc9", "#d9506b", "#8a9a1b", "#2fa7d6", "#8b8078")
_GOLDEN_ANGLE = 0.382  # Of a full turn. Its multiples keep clear of each other.
_INTERVALS = "Dots are means over tasks, and bands their 95% intervals."
_MEANINGS: dict[Metric, str] = {
    "green": "Green: a program passed every check within the turn limit.",
    "first_attempt": "First attempt: green with no feedback.",
    "repair": "Repair: green after a failed first attempt.",
    "by_turn": "By turn: the mean, over the turns allowed, of being green by that turn.",
}


class Row(NamedTuple):
    """A dot with its interval or, without one, a bar. Neither, if the value is not known."""

    name: str
    colour: str
    words: str
    at: float | None
    low: float | None = None
    high: float | None = None


class Dot(NamedTuple):
    x: float
    y: float
    words: str


class Curve(NamedTuple):
    name: str
    colour: str
    dots: Sequence[Dot]
    is_dashed: bool = False


class Chart(NamedTuple):
    """It has `rows`, or else `lines` of rates. `ticks` and `axis` label the horizontal axis."""

    name: str
    title: str
    note: str
    ticks: Sequence[tuple[float, str]] = ()
    rows: Sequence[Row] = ()
    lines: Sequence[Curve] = ()
    axis: str = ""


_PERCENT_TICKS = [(at, f"{at:.0%}") for at in (0, 0.25, 0.5, 0.75, 1)]


class Charts:
    """What the standings rank, cohorts or models, keeps its colour from chart to chart."""

    def __init__(self, scores: Scores, arms: Sequence[Arm], standings: Standings) -> None:
        self._scores, self._arms, self._standings = scores, arms, standings
        self._ranks_cohorts = standings.across == "cohorts"
        ranked = scores.plan.cohorts if self._ranks_cohorts else scores.plan.models
        self._colours = {name: _colour(number) for number, name in enumerate(ranked)}

    def of_standings(self) -> list[Chart]:
        """One for each ranking."""
        titles = (table.title for table in standings_tables(self._standings))
        return list(map(self._ranking, self._standings.rankings, titles))

    def others(self) -> list[Chart]:
        """Those that have something to show."""
        groups = self._standings.by_group
        # With one turn, the other rates only repeat the standings.
        rates = RATES if self._scores.max_turns > 1 else ()
        charts = (
            *map(self._green_by_turn, groups),
            *map(self._resampling, groups),
            *(self._rates(metric) for metric in rates if metric != self._standings.metric),
            *self._costs(),
        )
        return [each for each in charts if each.lines or any(r.at is not None for r in each.rows)]

    def _ranking(self, ranking: Ranking, heading: str) -> Chart:
        metric = self._standings.metric
        rows = [
            _interval(row.name, self._colours[row.name], row.rate, row.low, row.high)
            for row in ranking.rows
        ]
        title = f"{heading}: {MEASURES[metric]}"
        note = f"{_MEANINGS[metric]} {_INTERVALS}"
        return Chart(self._file_name("standings", ranking), title, note, _PERCENT_TICKS, rows)

    def _rates(self, metric: Metric) -> Chart:
        rows: list[Row] = []
        for arm in self._arms:
            rate = arm.rate(metric)
            figures = (rate.value, rate.low, rate.high) if rate else (None, None, None)
            rows.append(_interval(arm.name, self._colour_of(arm), *figures))
        title, note = MEASURES[metric].capitalize(), f"{_MEANINGS[metric]} {_INTERVALS}"
        return Chart(metric.replace("_", "-"), title, note, _PERCENT_TICKS, rows)

    def _costs(self) -> Iterator[Chart]:
        if self._standings.imported:
            return
        currency = self._standings.currency
        yield self._per_green("tokens", lambda arm: arm.tokens, whole)
        yield self._per_green("money", lambda arm: known_cost([arm]), lambda x: money(x, currency))

    def _per_green(
        self, what: str, total: Callable[[Arm], float | None], shown: Callable[[float | None], str]
    ) -> Chart:
        amounts = [None if (t := total(arm)) is None else arm.per_green(t) for arm in self._arms]
        longest = max(filter(None, amounts), default=1)
        rows = [
            Row(arm.name, self._colour_of(arm), shown(amount), amount and amount / longest)
            for arm, amount in zip(self._arms, amounts, strict=True)
        ]
        note = "All that was used, failures included, over the conversations that went green."
        return Chart(f"{what}-per-green", f"{what.capitalize()} per green", note, rows=rows)

    def _green_by_turn(self, ranking: Ranking) -> Chart:
        turns = last_turn(self._scores)

        def place(turn: int) -> float:
            return (turn - 1) / (turns - 1)

        def line(arm: Arm) -> Curve:
            rates = enumerate(arm.green_by_turn(turns), 1)
            dots = [Dot(place(turn), y, f"{percent(y)} by turn {turn}") for turn, y in rates]
            return Curve(self._name_of(arm), self._colour_of(arm), dots)

        chart = self._of_group("Green by turn", ranking, "The green rate after each turn.")
        if turns == 1:
            return chart
        ticks = [(place(turn), str(turn)) for turn in milestones(turns)]
        lines = [line(arm) for arm in self._arms_in(ranking) if arm.measured]
        return chart._replace(ticks=_spaced(ticks), lines=lines, axis="turn")

    def _resampling(self, ranking: Ranking) -> Chart:
        note = (
            "The share of tasks solved for the tokens spent: by repairing one conversation "
            "(solid), or by fresh first attempts until one is green (dashed)."
        )
        chart = self._of_group("Repair against resampling", ranking, note)
        curves = [(arm, both) for arm in self._arms_in(ranking) if (both := curves_of(arm))]
        most = max((p.tokens for _, c in curves for p in (*c.repair, *c.resampling)), default=0)
        if not most:
            return chart
        step = _round_step(most)
        end = step * math.ceil(most / step)

        def line(arm: Arm, way: str, points: Sequence[Point]) -> Curve:
            dots = [
                Dot(p.tokens / end, p.solved, f"{percent(p.solved)} for {whole(p.tokens)} tokens")
                for p in points
            ]
            name = f"{self._name_of(arm)}, {way}"
            return Curve(name, self._colour_of(arm), dots, is_dashed=way == "resampling")

        lines: list[Curve] = []
        for arm, both in curves:
            lines += (line(arm, "repair", both.repair), line(arm, "resampling", both.resampling))
        ticks = [(tokens / end, whole(tokens)) for tokens in range(0, end + 1, step)]
        return chart._replace(ticks=ticks, lines=lines, axis="mean tokens a task")

    def _of_group(self, title: str, ranking: Ranking, note: str) -> Chart:
        name = self._file_name(title.lower().replace(" ", "-"), ranking)
        is_one_of_many = len(self._standings.by_group) > 1
        return Chart(name, f"{title}: {ranking.group}" if is_one_of_many else title, note)

    def _file_name(self, stem: str, ranking: Ranking) -> str:
        """The number keeps apart two names that differ only in what a file's name cannot hold."""
        groups = self._standings.by_group
        if ranking.group is None or len(groups) == 1:
            return stem
        words = re.findall(r"[a-z0-9]+", ranking.group.lower()[:60])
        return "-".join((stem, str(groups.index(ranking) + 1), *words))

    def _arms_in(self, ranking: Ranking) -> list[Arm]:
        if self._ranks_cohorts:
            return [arm for arm in self._arms if arm.model == ranking.group]
        return [arm for arm in self._arms if arm.cohort == ranking.group]

    def _name_of(self, arm: Arm) -> str:
        return arm.cohort if self._ranks_cohorts else arm.model

    def _colour_of(self, arm: Arm) -> str:
        return self._colours[self._name_of(arm)]


def chart_files(scores: Scores) -> Iterator[tuple[str, str]]:
    """The name and text of each chart as an SVG file."""
    arms = arms_of(scores)
    charts = Charts(scores, arms, standings_of(scores, arms=arms))
    template, origin = TEMPLATES.get_template("chart.svg"), origin_of(scores)
    for chart in (*charts.of_standings(), *charts.others()):
        widest = max((cell_len(one_line(row.name)) for row in chart.rows), default=0)
        text = template.render(chart=chart, widest_name=widest, origin=origin, wrap=_wrap)
        yield f"{chart.name}.svg", text


def _interval(
    name: str, colour: str, rate: float | None, low: float | None, high: float | None
) -> Row:
    return Row(name, colour, percent_between(rate, low, high), rate, low, high)


def _colour(number: int) -> str:
    if number < len(_PALETTE):
        return _PALETTE[number]
    channels = colorsys.hls_to_rgb(number * _GOLDEN_ANGLE % 1, 0.45, 0.6)
    return "#" + bytes(round(255 * channel) for channel in channels).hex()


def _round_step(most: float) -> int:
    """The least of 1, 2, 5, 10, 20... that reaches `most` in four steps."""
    power = 10 ** max(0, math.floor(math.log10(most / 4)))
    return next(digit * power for digit in (1, 2, 5, 10) if 4 * digit * power >= most)


def _spaced(ticks: Sequence[tuple[float, str]]) -> list[tuple[float, str]]:
    """Without those that would run into the one before."""
    kept = [ticks[0]]
    for tick in ticks[1:]:
        if tick[0] - kept[-1][0] >= 0.08:
            kept.append(tick)
    return kept


def _wrap(text: str, width: int) -> list[str]:
    """SVG breaks no lines by itself."""
    return textwrap.wrap(one_line(text), width) or [""]
