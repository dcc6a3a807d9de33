"""The tables of figures that the summary and the report share."""

import math
from collections.abc import Iterator, Sequence

from ...events.task import Label
from ..analysis.arms import RATES, Arm, last_turn
from ..analysis.compare import MOST_COHORTS_IN_ALL_PAIRS, Comparison
from ..folds.scores import Scores
from .comparisons import tabulate_comparisons
from .facts import unmeasured_by_cause
from .layout import MISSING, Table, counted, listed, money, percent, percent_range, whole

MOST_LABEL_VALUES = 20
RATE_NAMES = ("green", "first attempt", "repair")


def figures(
    scores: Scores, arms: Sequence[Arm], comparisons: Sequence[Comparison]
) -> Iterator[Table]:
    yield _rates(scores, arms)
    if comparisons:
        yield _comparisons(scores, comparisons)
    if any(arm.measured < len(arm.rows) for arm in arms):
        yield _unmeasured(scores, arms)
    yield _green_by_turn(scores, arms)
    if scores.plan.settings.samples > 1:
        yield _pass_at_k(scores, arms)
    yield _cost(scores, arms)
    yield _failed_turns(scores, arms)
    yield from _by_label(scores, arms)


def arm_heading(scores: Scores) -> str:
    return "cohort" if len(scores.plan.models) == 1 else "model / cohort"


def rate_cells(arm: Arm, tasks: Sequence[str] | None = None) -> list[str]:
    return [percent_range(arm.rate(metric, tasks)) for metric in RATES]


def milestones(last: int) -> list[int]:
    """Every number up to `last` if they are few, else round ones."""
    if last <= 10:
        return list(range(1, last + 1))
    rounds = (digit * 10**power for power in range(len(str(last))) for digit in (1, 2, 5))
    return [*(number for number in rounds if number < last), last]


def _rates(scores: Scores, arms: Sequence[Arm]) -> Table:
    return Table(
        "Rates",
        (arm_heading(scores), "measured", *RATE_NAMES),
        [(arm.name, f"{arm.measured:,} of {len(arm.rows):,}", *rate_cells(arm)) for arm in arms],
        "Means over tasks, with 95% intervals. Repair is green after a failed first attempt.",
    )


def _comparisons(scores: Scores, comparisons: Sequence[Comparison]) -> Table:
    table = tabulate_comparisons(comparisons)
    if len(scores.plan.cohorts) <= MOST_COHORTS_IN_ALL_PAIRS:
        return table
    return table._replace(note=f"{table.note} So many cohorts are each compared with the first.")


def _unmeasured(scores: Scores, arms: Sequence[Arm]) -> Table:
    return Table(
        "Not measured",
        (arm_heading(scores), "conversations", "green at worst", "green at best", "causes"),
        [
            (
                arm.name,
                whole(causes.total()),
                *(percent(arm.green_assuming(success)) for success in (False, True)),
                listed(causes.items()),
            )
            for arm in arms
            if (causes := unmeasured_by_cause(arm.rows, scores))
        ],
        "At worst every unmeasured conversation would have failed, and at best none.",
        figures=range(1, 4),
    )


def _green_by_turn(scores: Scores, arms: Sequence[Arm]) -> Table:
    turns = milestones(last_turn(scores))

    def cells(rates: Sequence[float]) -> list[str]:
        return [percent(rates[turn - 1]) if rates else MISSING for turn in turns]

    return Table(
        "Green by turn",
        (arm_heading(scores), *(f"turn {turn}" for turn in turns)),
        [(arm.name, *cells(arm.green_by_turn(turns[-1]))) for arm in arms],
    )


def _pass_at_k(scores: Scores, arms: Sequence[Arm]) -> Table:
    def cell(arm: Arm, k: int) -> str:
        if not (chances := arm.pass_at(k)):
            return MISSING
        share = "" if len(chances) == len(arm.tasks) else f" ({counted(len(chances), 'task')})"
        return percent(math.fsum(chances) / len(chances)) + share

    ks = milestones(scores.plan.settings.samples)
    return Table(
        "pass@k",
        (arm_heading(scores), *(f"pass@{k}" for k in ks)),
        [(arm.name, *(cell(arm, k) for k in ks)) for arm in arms],
        "The chance that any of k conversations is green, over the tasks with k measured ones.",
    )


def _cost(scores: Scores, arms: Sequence[Arm]) -> Table:
    def money_cells(arm: Arm) -> list[str]:
        partial = any(row.unpriced for row in arm.rows)
        if partial and not arm.cost:
            return [MISSING, MISSING]
        return [
            MISSING if amount is None else "at least " * partial + money(amount)
            for amount in (arm.cost, arm.per_green(arm.cost))
        ]

    header = [arm_heading(scores), "tokens", "tokens per green"]
    rows = [[arm.name, whole(arm.tokens), whole(arm.per_green(arm.tokens))] for arm in arms]
    if any(arm.cost or scores.plan.models[arm.model].price for arm in arms):
        header += ["money", "money per green"]
        rows = [row + money_cells(arm) for row, arm in zip(rows, arms, strict=True)]
    return Table("Cost", header, rows, "All that was used, failures included.")


def _failed_turns(scores: Scores, arms: Sequence[Arm]) -> Table:
    def row(arm: Arm) -> tuple[str, ...]:
        classes = arm.failed_turns()
        return (
            arm.name,
            whole(classes.total()),
            whole(classes["truncated"]),
            listed(classes.items()),
        )

    return Table(
        "Failed turns",
        (arm_heading(scores), "failed turns", "truncated", "by error class"),
        [row(arm) for arm in arms],
        "A truncated turn failed after its reply ran into the output cap.",
        figures=range(1, 3),
    )


def _by_label(scores: Scores, arms: Sequence[Arm]) -> Iterator[Table]:
    labels: dict[str, dict[str, list[str]]] = {}
    for task in scores.plan.tasks.values():
        for label, value in task.meta.items():
            labels.setdefault(label, {}).setdefault(label_text(value), []).append(task.id)
    for label, groups in sorted(labels.items()):
        if len(groups) > MOST_LABEL_VALUES:
            continue
        values = sorted(groups, key=int) if all(map(str.isdecimal, groups)) else groups
        rows = [
            (value, arm.name, whole(len(tasks)), *rate_cells(arm, tasks))
            for value in values
            for arm in arms
            if (tasks := [task for task in groups[value] if task in arm.tasks])
        ]
        header = (label, arm_heading(scores), "tasks", *RATE_NAMES)
        yield Table(f"By {label}", header, rows, figures=range(2, len(header)))


def label_text(value: Label) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
