"""A sweep's progress: a live bar on a terminal, and a plain line now and then elsewhere."""

import sys
import time
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from ...events.types import ConversationEnded, Event, LookTaken
from ...projections.folds.conversation import Conversation
from ...projections.folds.state import RunState
from ...projections.render.layout import counted
from ...projections.render.text import one_line
from ..sweep.lane import Lane
from .options import say

_SECONDS_BETWEEN_LINES = 20
_SECONDS_BETWEEN_FRAMES = 0.1
_LONG_CALL = 5  # Seconds.

Update = Callable[[int, str], None]


class Progress:
    def __init__(self, state: RunState, due: int, update: Update, pause: float) -> None:
        self._scores, self._update, self._pause = state.scores, update, pause
        rows = self._scores.rows
        self._ended = len(rows) - due
        # One that is green but still open has its ending to come.
        self._green = sum(row.green and key not in state.open for key, row in rows.items())
        self._skipped = self._count_skipped()
        self._next_time = time.monotonic() + min(pause, 2)

    def observe(self, event: Event, _: Conversation | None) -> None:
        if isinstance(event, ConversationEnded):
            self._ended += 1
            self._green += event.status == "green"
        elif isinstance(event, LookTaken):
            before, self._skipped = self._skipped, self._count_skipped()
            self._ended += self._skipped - before

    def watch(self, lanes: Mapping[str, Lane]) -> None:
        if (now := time.monotonic()) >= self._next_time:
            self._next_time = now + self._pause
            self.draw(*_activity(lanes, now))

    def draw(self, *remarks: str) -> None:
        scores = self._scores
        skipped = f" ({self._skipped:,} skipped)" if self._skipped else ""
        counts = (
            f"{self._ended}/{len(scores.rows)} conversations{skipped}, {self._green} green, "
            f"{scores.spent.tokens:,} tokens"
        )
        self._update(self._ended, one_line("; ".join((counts, *remarks))))

    def _count_skipped(self) -> int:
        return sum(row.status == "skipped" for row in self._scores.rows.values())


def _activity(lanes: Mapping[str, Lane], now: float) -> Iterator[str]:
    """What is worth saying of each model: its trouble, or that its long calls are alive."""
    for name, lane in lanes.items():
        oldest = next(iter(lane.in_flight.values()), now)
        if lane.stop:
            yield f"{name}: stopped ({lane.stop.cause})"
        elif trouble := lane.provider.trouble(now):
            yield f"{name}: {trouble}"
        elif lane.in_batches:
            yield f"{name}: {counted(lane.in_batches, 'call')} in a batch, which outlives Ctrl-C"
        elif now - oldest >= _LONG_CALL:
            heard = lane.provider.heard_at
            life = f"last data {now - heard:.0f} s ago" if heard >= oldest else "no data yet"
            calls = counted(len(lane.in_flight), "call")
            yield f"{name}: {calls} for up to {now - oldest:.0f} s, {life}"


@contextmanager
def display(folder: Path, state: RunState, due: int) -> Generator[Progress]:
    print(folder, flush=True)
    if state.start.ail:
        say(f"AILang compiler: {state.start.ail}")
    if unproven := [name for name, known in state.start.baselines.items() if not known.program]:
        say(
            f"The commands of {', '.join(unproven)} are untested, as no task has a reference "
            "solution for them. If programs fail, read one with `show`."
        )
    is_live = sys.stderr.isatty()
    with _bar(len(state.scores.rows)) if is_live else _lines() as update:
        pause = _SECONDS_BETWEEN_FRAMES if is_live else _SECONDS_BETWEEN_LINES
        progress = Progress(state, due, update, pause)
        yield progress
        progress.draw()


@contextmanager
def _lines() -> Generator[Update]:
    yield lambda _, text: say(text)


@contextmanager
def _bar(total: int) -> Generator[Update]:
    from rich import progress
    from rich.console import Console
    from rich.table import Column

    columns = (
        progress.SpinnerColumn(),
        progress.BarColumn(16),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False, table_column=Column()),
    )
    with progress.Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as live:
        bar = live.add_task("", total=total)
        yield lambda ended, text: live.update(bar, completed=ended, description=text)
