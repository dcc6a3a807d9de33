"""One sweep of a run, new or resumed, with its display, its signals and its outputs."""

import signal
import threading
import time
from collections.abc import Callable, Generator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import NamedTuple, Protocol

from attrs import frozen

from ...events.errors import DiskError
from ...events.types import (
    CallFailed,
    ConversationEnded,
    Event,
    ProgramChecked,
    SweepStarted,
    SweepStopped,
)
from ...events.writer import LogWriter
from ...projections.analysis.standings import Standings
from ...projections.folds.conversation import Conversation
from ...projections.folds.scores import Scores
from ...projections.folds.state import RunState
from ...projections.render.outputs import write_outputs, write_status
from ...projections.render.turn_files import write_last_turn, write_turns
from ..checks.health import HealthCheck
from ..checks.interface import Checker
from ..checks.sharing import SharedChecks
from ..models.interface import NOT_IMPORTED, Provider
from ..notices import notice
from ..sandbox.cores import on_one_core
from ..sweep.inbox import Inbox
from ..sweep.journal import Observer
from ..sweep.lane import Lane
from ..sweep.ledger import LOST
from ..sweep.loop import Effects, Sweep
from ..sweep.reuse import Recall
from ..sweep.schedule import Schedule

_SECONDS_BETWEEN_LIKE_FAULTS = 20


class Watcher(Protocol):
    def observe(self, event: Event, conversation: Conversation | None, /) -> None: ...
    def watch(self, lanes: Mapping[str, Lane], /) -> None: ...


Display = Callable[[Path, RunState, int], AbstractContextManager[Watcher | None]]
"""Shows a sweep while it lasts. It is given the folder, the state and how many are due."""


@frozen
class Run:
    """`stop` says why the work ended: `done`, `budget`, `interrupted`, or a fault.

    `standings` are those of summary.md, and None after a fault of the disk.
    """

    folder: Path
    scores: Scores
    stop: SweepStopped
    standings: Standings | None = None


class Services(NamedTuple):
    checker: Checker
    providers: dict[str, Provider]
    recall: Recall | None


def no_display(_folder: Path, _state: RunState, _due: int) -> AbstractContextManager[None]:
    return nullcontext()


def sweep_to_its_end(
    folder: Path,
    state: RunState,
    writer: LogWriter,
    schedule: Schedule,
    services: Services,
    display: Display,
) -> Run:
    begun_earlier = set(state.open)

    def write_files(event: Event, conversation: Conversation | None) -> None:
        if conversation and isinstance(event, ProgramChecked):
            # An earlier sweep may have left no files, and not even their folder.
            write = write_turns if conversation.key in begun_earlier else write_last_turn
            write(folder, state.plan, conversation.key, conversation.turns)

    checker, has_files = services.checker, state.plan.settings.artifacts
    health = HealthCheck(checker, state.plan, state.start.baselines)
    check = SharedChecks(health.submit, state.plan).submit
    observers: list[Observer] = [_FaultReporter(), *([write_files] if has_files else [])]
    effects = Effects(services.providers, check, checker.slots, services.recall, observers)
    inbox = Inbox()
    sweep = Sweep(state, writer, schedule, effects, inbox)
    try:
        with closing(inbox), _on_signals(sweep.interrupt):
            write_status(folder, "incomplete")
            with display(folder, state, len(schedule)) as watcher:
                observers += [watcher.observe] if watcher else []
                sweep.record(SweepStarted(checker.protections(), checker.environment()))
                with on_one_core():
                    stop = sweep.run(watcher.watch if watcher else None)
            checker.wind_down()  # So that its processes end while we write.
            for key, conversation in state.open.items() if has_files else ():
                write_turns(folder, state.plan, key, conversation.turns)
            standings = write_outputs(folder, state.scores)
    except (DiskError, OSError) as error:
        stop, standings = SweepStopped("disk_fault", str(error)), None
        with suppress(OSError):
            write_outputs(folder, state.scores)
    return Run(folder, state.scores, stop, standings)


class _FaultReporter:
    """Calls that fail alike, as a whole batch may, are reported only now and then."""

    def __init__(self) -> None:
        self._quiet_until: dict[tuple[str, str, bool | None], float] = {}

    def __call__(self, event: Event, _: Conversation | None) -> None:
        if isinstance(event, CallFailed) and event.cause not in (LOST, NOT_IMPORTED):
            will_wait = None if event.retry_in is None else event.retry_in > 0
            kind, now = (event.conversation.model, event.cause, will_wait), time.monotonic()
            if now >= self._quiet_until.get(kind, now):
                self._quiet_until[kind] = now + _SECONDS_BETWEEN_LIKE_FAULTS
                then = f"; asking again in {event.retry_in:.1f} s" if event.retry_in else ""
                self._say("call.failed", f"{event.detail.rstrip('.')}{then}.", event)
        elif isinstance(event, ConversationEnded) and event.status == "unfinished":
            self._say("check.failed", event.detail, event)

    def _say(self, key: str, message: str, event: CallFailed | ConversationEnded) -> None:
        notice(key, message, cause=event.cause, conversation=event.conversation.name)


@contextmanager
def _on_signals(interrupt: Callable[[], None]) -> Generator[None]:
    is_main = threading.current_thread() is threading.main_thread()
    stopping = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) if is_main else ()
    # Under nohup, a hang-up stays ignored.
    caught = [s for s in stopping if s != signal.SIGHUP or signal.getsignal(s) != signal.SIG_IGN]
    before = {s: signal.signal(s, lambda _signal, _frame: interrupt()) for s in caught}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
