"""Tidy rows for pandas or DuckDB, in the plan's order. What is missing is empty, never INF."""

import csv
import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Literal, TextIO

from ...events.dialogue import Turn
from ...events.plan import Key, Plan
from ..analysis.signatures import signature
from ..folds.ordering import in_order
from ..folds.replay import Replay
from ..folds.scores import Score, Scores
from .facts import cause_of
from .text import for_csv

Value = str | float | bool | None
Row = dict[str, Value]

CONVERSATION_COLUMNS = (
    *("status", "cause", "measured", "green", "supplied", "first_attempt_green", "repaired"),
    *("turns", "turns_to_green", "error_classes", "truncated_turns"),
    *("prompt_tokens", "completion_tokens", "estimated", "cost"),
    *("cached_tokens", "cache_write_tokens", "share_of_cases_passed", "passed_over_turns"),
)
TURN_COLUMNS = (
    *("turn", "origin", "finish_reason", "green", "error_class", "diagnostic"),
    *("prompt_tokens", "completion_tokens", "cached_tokens", "reasoning_tokens", "estimated"),
    *("cost", "reply_ms", "check_ms", "program", "feedback"),
    *("cache_write_tokens", "share_of_cases_passed", "passed_over", "files"),
)


class Rows(Iterator[Row]):
    """Flat rows that know their columns, even when there are none."""

    def __init__(
        self, plan: Plan, columns: Sequence[str], values: Iterable[tuple[Key, Sequence[Value]]]
    ) -> None:
        self._plan = plan
        self._values = iter(values)
        self._labels = sorted({label for task in plan.tasks.values() for label in task.meta})
        labels = (f"meta_{label}" for label in self._labels)
        names = ("model", "cohort", "task_id", "sample")
        self.columns = (*names, *columns, "scripted", "imported", *labels)

    def __next__(self) -> Row:
        key, values = next(self._values)
        labels = map(self._plan.tasks[key.task].meta.get, self._labels)
        origins = (self._plan.mock is not None, self._plan.imported is not None)
        cells = (*key, *values, *origins, *labels)
        return dict(zip(self.columns, cells, strict=True))


def conversation_rows(scores: Scores) -> Rows:
    values = ((key, _of_conversation(row, scores)) for key, row in scores.rows.items())
    return Rows(scores.plan, CONVERSATION_COLUMNS, values)


def _of_conversation(row: Score, scores: Scores) -> Sequence[Value]:
    return (
        row.status,
        cause_of(row, scores) or None,
        row.measured,
        row.green if row.measured else None,
        row.supplied,
        row.first_attempt_green,
        row.repaired,
        row.turns,
        row.turns if row.green else None,
        ";".join(sorted(set(row.failures))) or None,
        row.failures.count("truncated"),
        row.prompt_tokens,
        row.completion_tokens,
        row.estimated,
        None if row.unpriced or not (row.tokens or row.cost) else row.cost,
        row.cached_tokens,
        row.cache_write_tokens,
        _share(scores.plan, row.key, row.cases_passed) if row.measured and row.turns else None,
        row.passed_over,
    )


def turn_rows(replay: Replay) -> Rows:
    plan = replay.state.plan
    keys = list(plan.conversations())
    numbers = {key: number for number, key in enumerate(keys)}
    spooled = in_order(
        (numbers[key], json.dumps([_of_turn(plan, key, turn) for turn in turns]).encode())
        for key, turns in replay.conversations()
    )
    values = ((keys[number], turn) for number, turns in spooled for turn in json.loads(turns))
    return Rows(plan, TURN_COLUMNS, values)


def _of_turn(plan: Plan, key: Key, turn: Turn) -> Sequence[Value]:
    reply, check = turn
    failure = check if check and check.error_class is not None else None
    cases_passed = check.cases_passed if check else 0
    return (
        reply.turn,
        reply.origin,
        reply.finish_reason,
        not failure if check else None,
        failure.error_class if failure else None,
        signature(failure, plan.cohorts[key.cohort].error_pattern) if failure else None,
        reply.usage.prompt_tokens,
        reply.usage.completion_tokens,
        reply.usage.cached_tokens,
        reply.usage.reasoning_tokens,
        reply.usage.estimated,
        reply.cost,
        reply.ms,
        sum(step.ms for step in check.steps) if check else None,
        turn.program or None,
        failure.feedback if failure else None,
        reply.usage.cache_write_tokens,
        _share(plan, key, cases_passed) if check else None,
        check.passed_over if check else None,
        None if isinstance(turn.submission, str) else json.dumps(turn.submission),
    )


def _share(plan: Plan, key: Key, cases_passed: int) -> float | None:
    """Without `all_cases` a check stops at its first failure, so the share is not known."""
    if not plan.settings.all_cases:
        return None
    return cases_passed / (1 + len(plan.task_for(key.cohort, key.task).cases))


def write_rows(rows: Rows, format: Literal["csv", "jsonl"], out: TextIO) -> None:
    """JSONL keeps text exactly; CSV makes it safe for a spreadsheet."""
    if format == "jsonl":
        out.writelines(json.dumps(row, separators=(",", ":")) + "\n" for row in rows)
    else:
        lines = chain([rows.columns], (row.values() for row in rows))
        csv.writer(out, lineterminator="\n").writerows(map(for_csv, line) for line in lines)
