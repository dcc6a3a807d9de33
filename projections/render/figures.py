"""The tables of figures that the summary and the report share."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ...events.task import Label
from ..analysis.arms import METRIC_NAMES, RATES, Arm, arm_name, last_turn
from ..analysis.paired import Comparison
from ..analysis.resampling import curves_of
from ..folds.scores import Scores
from .ablation import ablation_tables
from .comparisons import tabulate_comparisons
from .costs import cost_table
from .facts import unmeasured_by_cause
from .layout import MISSING, Table, counted, listed, percent, percent_range, points, whole

_MOST_LABEL_VALUES = 20
_RATE_NAMES = [METRIC_NAMES[metric] for metric in RATES]


def figures(
    scores: Scores, arms: Sequence[Arm], comparisons: Sequence[Comparison]
) -> Iterator[Table]:
    plan = scores.plan
    yield from ablation_tables(plan, comparisons)
    yield _rates(scores, arms)
    if comparisons:
        yield tabulate_comparisons(comparisons)
    if any(arm.measured < len(arm.rows) for arm in arms):
        yield _unmeasured(scores, arms)
    yield _green_by_turn(scores, arms)
    yield from pass_at_k_tables(scores, arms)
    yield from _repair_against_resampling(scores, arms)
    if plan.settings.all_cases:
        yield _cases_passed(scores, arms)
    if plan.imported is None:
        yield cost_table(scores, arms, arm_heading(scores))
    yield _failed_turns(scores, arms)
    yield from _by_label(scores, arms)


def arm_heading(scores: Scores) -> str:
    return arm_name(scores.plan, "model", "cohort")


def _rate_cells(arm: Arm, tasks: Sequence[str] | None = None) -> list[str]:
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
        (arm_heading(scores), "measured", *_RATE_NAMES, "by turn"),
        [
            (
                arm.name,
                f"{arm.measured:,} of {len(arm.rows):,}",
                *_rate_cells(arm),
                percent_range(arm.rate("by_turn")),
            )
            for arm in arms
        ],
        "Means over tasks, with 95% intervals. Repair is green after a failed first attempt. "
        "By turn is the mean, over the turns allowed, of being green by that turn.",
    )


def _unmeasured(scores: Scores, arms: Sequence[Arm]) -> Table:
    return Table(
        "Not measured",
        (arm_heading(scores), "conversations", "green at worst", "green at best", "causes"),
        [
            (
                arm.name,
                whole(causes.total()),
                percent(arm.outcomes("green").at_worst.overall),
                percent(arm.outcomes("green").at_best.overall),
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

    def cell(arm: Arm, turn: int) -> str:
        means = arm.green_by(turn)
        return percent(means.overall) if means.steps else MISSING

    notes: list[str] = []
    if any(row.turns and not row.measured for arm in arms for row in arm.rows):
        notes.append("A conversation that was cut short counts for the turns that were checked.")
    if any(row.supplied for arm in arms for row in arm.rows):
        notes.append("Turn 1 includes the attempts that tasks supplied, unlike the first attempt.")
    return Table(
        "Green by turn",
        (arm_heading(scores), *(f"turn {turn}" for turn in turns)),
        [(arm.name, *(cell(arm, turn) for turn in turns)) for arm in arms],
        " ".join(notes),
    )


def pass_at_k_tables(scores: Scores, arms: Sequence[Arm]) -> Iterator[Table]:
    """One table, or none if no task has several samples."""
    most_samples = max(len(rows) for arm in arms for rows in arm.tasks.values())
    if most_samples == 1:
        return

    def cell(arm: Arm, k: int) -> str:
        estimate, tasks = arm.pass_at(k)
        if 0 < tasks < len(arm.tasks):
            return f"{percent_range(estimate)} on {counted(tasks, 'task')}"
        return percent_range(estimate)

    ks = milestones(most_samples)
    yield Table(
        "pass@k",
        (arm_heading(scores), *(f"pass@{k}" for k in ks)),
        [(arm.name, *(cell(arm, k) for k in ks)) for arm in arms],
        "The chance that any of k conversations is green, over the tasks with k measured ones, "
        "with 95% intervals.",
    )


def _repair_against_resampling(scores: Scores, arms: Sequence[Arm]) -> Iterator[Table]:
    rows = [
        (
            arm.name,
            whole(len(repair.chances)),
            whole(repair.tokens),
            f"{percent(repair.solved)} in {repair.tries:.3g} turns",
            f"{percent(resampling.solved)} in {resampling.tries:.3g} attempts",
            f"{points(gain.value)} ({points(gain.low)} to {points(gain.high)})",
        )
        for arm in arms
        if (curves := curves_of(arm))
        for repair, resampling, gain in curves.matched()
    ]
    if not rows:
        return
    note = (
        "The share of tasks solved at equal tokens: by repairing one conversation, or by fresh "
        "first attempts until one is green. A fractional limit mixes the two around it. The gain "
        "is in points, with an uncorrected 95% interval. Tasks count if every sample was measured."
    )
    if scores.plan.mock is None and any(m.temperature == 0 for m in scores.plan.models.values()):
        note += " At temperature 0, fresh attempts mostly repeat each other, which favours repair."
    columns = ("tasks", "tokens a task", "by repair", "by resampling", "gain from repair")
    yield Table("Repair against resampling", (arm_heading(scores), *columns), rows, note)


def _cases_passed(scores: Scores, arms: Sequence[Arm]) -> Table:
    return Table(
        "Cases passed",
        (arm_heading(scores), "share of cases"),
        [(arm.name, percent_range(arm.cases_passed())) for arm in arms],
        "The share of its task's cases that a conversation's last program passed, with 95% "
        "intervals. A program that did not build passed none.",
    )


def _failed_turns(scores: Scores, arms: Sequence[Arm]) -> Table:
    def row(arm: Arm, classes: Counter[str]) -> tuple[str, ...]:
        passed_over = sum(row.passed_over for row in arm.rows)
        counts = (classes.total(), classes["truncated"], passed_over, classes["compiler_crash"])
        return (arm.name, *map(whole, counts), listed(classes.items()))

    counts = ("failed turns", "truncated", "blocks passed over", "compiler crashes")
    return Table(
        "Failed turns",
        (arm_heading(scores), *counts, "by error class"),
        [row(arm, arm.failed_turns()) for arm in arms],
        "A truncated turn failed after its reply ran into the output cap. Blocks were passed over "
        "where the reply held other code than what was run.",
        figures=range(1, 1 + len(counts)),
    )


def _by_label(scores: Scores, arms: Sequence[Arm]) -> Iterator[Table]:
    labels: dict[str, dict[str, list[str]]] = {}
    for task in scores.plan.tasks.values():
        for label, value in task.meta.items():
            labels.setdefault(label, {}).setdefault(label_text(value), []).append(task.id)
    for label, groups in sorted(labels.items()):
        if len(groups) > _MOST_LABEL_VALUES:
            continue
        values = sorted(groups, key=int) if all(map(str.isdecimal, groups)) else groups
        rows = [
            (value, arm.name, whole(len(tasks)), *_rate_cells(arm, tasks))
            for value in values
            for arm in arms
            if (tasks := [task for task in groups[value] if task in arm.tasks])
        ]
        header = (label, arm_heading(scores), "tasks", *_RATE_NAMES)
        yield Table(f"By {label}", header, rows, figures=range(2, len(header)))


def label_text(value: Label) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
