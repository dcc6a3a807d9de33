"""A sweep's progress: a live bar on a terminal, and plain lines elsewhere."""

import sys
import time
from collections.abc import Callable, Generator
from contextlib import contextmanager
from pathlib import Path

from ...events.types import ConversationEnded, Event
from ...projections.folds.conversation import Conversation
from ...projections.folds.state import RunState
from ..sweep.loop import Observer
from .options import say

_SECONDS_BETWEEN_LINES = 2
_SECONDS_BETWEEN_FRAMES = 0.05


@contextmanager
def display(folder: Path, state: RunState, due: int) -> Generator[Observer]:
    print(folder, flush=True)
    if state.start.ail:
        say(f"AILang compiler: {state.start.ail}")
    if unproven := [name for name, baseline in state.baselines.items() if not baseline.program]:
        say(f"No reference proves the commands of {', '.join(unproven)}. Read an early failure.")
    rows = state.scores.rows.values()
    ended, green = len(rows) - due, sum(row.green for row in rows)
    is_live = sys.stderr.isatty()
    pause = _SECONDS_BETWEEN_FRAMES if is_live else _SECONDS_BETWEEN_LINES
    next_time = 0.0

    def draw() -> None:
        text = f"{ended}/{len(rows)} conversations, {green} green, {state.scores.spent.tokens:,} tokens"
        update(ended, text)

    def observe(event: Event, conversation: Conversation | None) -> None:
        nonlocal ended, green, next_time
        if isinstance(event, ConversationEnded):
            ended, green = ended + 1, green + (event.status == "green")
        if time.monotonic() >= next_time:
            next_time = time.monotonic() + pause
            draw()

    with _bar(len(rows)) if is_live else _lines() as update:
        yield observe
        draw()


@contextmanager
def _lines() -> Generator[Callable[[int, str], None]]:
    yield lambda _, text: say(text)


@contextmanager
def _bar(total: int) -> Generator[Callable[[int, str], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), BarColumn(24), "{task.description}", TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as progress:
        bar = progress.add_task("", total=total)
        yield lambda ended, text: progress.update(bar, completed=ended, description=text)
