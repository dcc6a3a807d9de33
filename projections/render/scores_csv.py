"""scores.csv: one row for each planned conversation."""

import csv
import io
from functools import cache

from ..folds.scores import Scores
from .text import for_csv

COLUMNS = (
    "cohort",
    "task_id",
    "first_attempt_green",
    "turns_to_green",
    "prompt_tokens",
    "completion_tokens",
    "error_classes",
    "final_status",
)


def scores_csv(scores: Scores) -> str:
    header = COLUMNS if scores.plan.is_single else (*COLUMNS, "model", "sample")
    cell = cache(for_csv)
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(
        (
            cell(key.cohort),
            cell(key.task),
            cell(bool(row.first_attempt_green)),
            row.turns if row.green else "INF",
            row.prompt_tokens,
            row.completion_tokens,
            cell(";".join(sorted(set(row.failures)))),
            row.status,
            cell(key.model),
            key.sample,
        )[: len(header)]
        for key, row in scores.rows.items()
    )
    return out.getvalue()
