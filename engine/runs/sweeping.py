"""Starting a run and resuming one: every refusal first, then the sweep, then the outputs."""

import os
import signal
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from datetime import UTC, datetime
from pathlib import Path

from attrs import evolve, frozen

from ...events.errors import DiskError, InputError
from ...events.log import LOG_NAME, log_path
from ...events.plan import Key, Plan
from ...events.types import (
    CallFailed,
    ConversationEnded,
    Event,
    ProgramChecked,
    RunStarted,
    SettingsChanged,
    SweepStarted,
    SweepStopped,
)
from ...events.writer import LogFile, LogWriter, sync_folder
from ...projections.folds.conversation import Conversation
from ...projections.folds.replay import Replay
from ...projections.folds.scores import Scores
from ...projections.folds.state import RunState
from ...projections.render.outputs import write_outputs, write_status
from ...projections.render.turn_files import write_last_turn, write_turns
from .. import VERSION
from ..checks.checkers import CheckOptions, open_checker
from ..checks.health import HealthCheck
from ..checks.interface import Checker
from ..inputs.changes import Resumption, asked_anew, changed_plan
from ..inputs.experiment import Experiment
from ..models.interface import Provider
from ..models.providers import open_providers
from ..notices import notice
from ..paths import portable
from ..sweep.inbox import Inbox
from ..sweep.loop import Effects, Observer, Sweep
from ..sweep.reuse import Recall
from ..sweep.schedule import due
from .cautions import warn_of_edited_specs, warn_of_same_samples, warn_of_strays
from .preflight import require_health, require_sameness
from .reading import rebuild_artifacts

Display = Callable[[Path, RunState, int], AbstractContextManager[Observer | None]]
"""Shows a sweep while it lasts. It is given the folder, the state and how many are due."""


@frozen
class Run:
    """`stop` says why the work ended: `done`, `budget`, `interrupted`, or a fault."""

    folder: Path
    scores: Scores
    stop: SweepStopped


@frozen
class Services:
    checker: Checker
    providers: dict[str, Provider]
    recall: Recall


def no_display(_folder: Path, _state: RunState, _due: int) -> AbstractContextManager[None]:
    return nullcontext()


@contextmanager
def prepared(
    experiment: Experiment, out: Path, reuse: Sequence[Path], where: CheckOptions
) -> Generator[tuple[RunStarted, Services]]:
    """Everything that can refuse a run, before a folder exists or a token is spent."""
    plan = experiment.plan
    plan = evolve(plan, sources=evolve(plan.sources, reuse=tuple(map(portable, reuse))))
    with open_checker(plan, [out], where) as checker:
        services = Services(checker, open_providers(plan), Recall(reuse, plan))
        warn_of_same_samples(plan)
        warn_of_strays(experiment)
        if reuse:
            notice("reuse.outlook", services.recall.outlook())
        baselines = require_health(plan, experiment.references, checker).baselines
        yield RunStarted(VERSION, plan, checker.toolchains, baselines, checker.ail), services


def start_run(
    experiment: Experiment,
    out: Path,
    reuse: Sequence[Path],
    where: CheckOptions,
    display: Display = no_display,
) -> Run:
    with prepared(experiment, out, reuse, where) as (start, services):
        folder, file, writer = _create(out, start)
        with closing(file):
            state = RunState(start)
            return _sweep(folder, state, writer, due(state), services, display)


def resume_run(
    run: Path, changes: Resumption, where: CheckOptions, display: Display = no_display
) -> Run:
    path = log_path(run)
    folder = path.parent
    with closing(LogFile(path)) as file:
        replay = Replay(path)
        state = replay.finish()
        before = state.plan
        answered = {key.model for key, row in state.scores.rows.items() if row.tokens}
        plan = changed_plan(before, changes, answered)
        change = SettingsChanged(plan.settings, plan.models)
        if plan != before:
            state.apply(change)
        pending = due(state, plan.models if changes.get("retry_all") else asked_anew(before, plan))
        warn_of_edited_specs(plan)

        def reopen_log() -> LogWriter:
            if aside := file.set_aside_tail(replay.end):
                notice("log.torn_tail", f"An unfinished last line was set aside in {aside}.")
            writer = LogWriter(file, replay.end)
            if plan != before:
                writer.append(change)
            writer.sync()  # What a killed process wrote may not have reached the disk.
            rebuild_artifacts(path, folder)
            return writer

        if not pending:
            reopen_log()
            with display(folder, state, 0):
                write_outputs(folder, state.scores)
            return Run(folder, state.scores, SweepStopped("done"))
        with open_checker(plan, [folder, *_other_runs(folder)], where) as checker:
            providers = open_providers(plan)
            require_sameness(state.start, state.baselines, checker)
            services = Services(checker, providers, Recall(_still_there(plan), plan))
            return _sweep(folder, state, reopen_log(), pending, services, display)


def _sweep(
    folder: Path,
    state: RunState,
    writer: LogWriter,
    keys: list[Key],
    services: Services,
    display: Display,
) -> Run:
    def write_files(event: Event, conversation: Conversation | None) -> None:
        if conversation and isinstance(event, ProgramChecked):
            write_last_turn(folder, state.plan, conversation.key, conversation.turns)

    checker = services.checker
    health = HealthCheck(checker, state.plan, state.baselines)
    observers: list[Observer] = [write_files, _report_faults]
    effects = Effects(services.providers, health.submit, checker.slots, services.recall, observers)
    inbox = Inbox()
    sweep = Sweep(state, writer, keys, effects, inbox)
    with closing(inbox), _on_signals(sweep.interrupt):
        try:
            write_status(folder, "incomplete")
            with display(folder, state, len(keys)) as show:
                observers += [show] if show else []
                sweep.record(SweepStarted(checker.protections()))
                stop = sweep.run()
            for key, conversation in state.open.items():
                write_turns(folder, state.plan, key, conversation.turns)
            write_outputs(folder, state.scores)
        except (DiskError, OSError) as error:
            stop = SweepStopped("disk_fault", str(error))
            with suppress(OSError):
                write_outputs(folder, state.scores)
        finally:
            for provider in services.providers.values():
                provider.cancel()
    return Run(folder, state.scores, stop)


def _create(out: Path, start: RunStarted) -> tuple[Path, LogFile, LogWriter]:
    """The folder takes its name only once its log can be resumed."""
    folder = out / f"{datetime.now(UTC):%Y-%m-%d}-{os.urandom(3).hex()}"
    unnamed = folder.with_name(f".{folder.name}")
    try:
        unnamed.mkdir(parents=True)
        file = LogFile(unnamed / LOG_NAME)
    except OSError as error:
        raise InputError(f"--out {out}: {error.strerror}. Choose another folder.") from error
    writer = LogWriter(file)
    writer.append(start)
    writer.sync()
    sync_folder(unnamed)
    unnamed.rename(folder)
    sync_folder(out)
    return folder, file, writer


def _other_runs(folder: Path) -> Iterator[Path]:
    return (log.parent for log in folder.absolute().parent.glob(f"*/{LOG_NAME}"))


def _still_there(plan: Plan) -> list[Path]:
    runs = [Path(run).expanduser() for run in plan.sources.reuse]
    for run in runs:
        if not run.exists():
            notice("reuse.missing", f"{run} is gone, so its replies will be bought anew.")
    return [run for run in runs if run.exists()]


def _report_faults(event: Event, _: Conversation | None) -> None:
    if isinstance(event, CallFailed):
        then = "" if event.retry_in is None else f"; asking again in {event.retry_in:.1f} s"
        name = event.conversation.name
        notice(
            "call.failed",
            f"{event.detail.rstrip('.')}{then}.",
            cause=event.cause,
            conversation=name,
        )
    elif isinstance(event, ConversationEnded) and event.status == "unfinished":
        notice(
            "check.failed", event.detail, cause=event.cause, conversation=event.conversation.name
        )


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
