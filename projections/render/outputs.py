"""scores.csv, summary.md and RUN_STATUS, each replaced in one step."""

import os
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from ...events.writer import sync_folder
from ..analysis.arms import arms_of
from ..analysis.standings import Standings, standings_of
from ..folds.scores import Scores
from .scores_csv import scores_csv
from .summary import summary_md


def write_outputs(folder: Path, scores: Scores) -> Standings:
    """Return the standings that went into the summary, as they take seconds in a large run."""
    arms = arms_of(scores)
    standings = standings_of(scores, arms=arms)
    texts = {"scores.csv": scores_csv(scores), "summary.md": summary_md(scores, arms, standings)}
    for name, text in texts.items():
        with replacing(folder / name) as file:
            file.write(text)
    write_status(folder, scores.run_status)
    sync_folder(folder)
    return standings


def write_status(folder: Path, status: str) -> None:
    with replacing(folder / "RUN_STATUS") as file:
        file.write(status)


@contextmanager
def replacing(path: Path) -> Generator[TextIO]:
    """A reader sees the old file or the new one, never a part."""
    if path.exists() and not path.is_file():  # A pipe or a device must not be replaced.
        with path.open("w", encoding="utf-8", newline="") as file:
            yield file
        return
    path = path.resolve()
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with partial.open("w", encoding="utf-8", newline="") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
