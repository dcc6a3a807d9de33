"""Going on from a run's log, with any changes to its settings."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from attrs import evolve

from ...events.errors import InputError
from ...events.log import LOG_NAME, log_path
from ...events.plan import Plan
from ...events.types import SettingsChanged, SweepStopped
from ...events.writer import LogFile, LogWriter
from ...projections.folds.replay import Replay
from ...projections.folds.state import RunState
from ...projections.render.outputs import write_outputs
from ..checks.checkers import CheckOptions, open_checker
from ..inputs.changes import Resumption, asked_anew, changed_plan
from ..models.providers import open_providers
from ..notices import notice
from ..sweep.reuse import Recall
from ..sweep.schedule import Schedule
from .cautions import warn_of_a_tight_budget, warn_of_edited_specs
from .moving import moved_to
from .reading import rebuild_artifacts
from .sameness import require_same_toolchains
from .sweeping import Display, Run, Services, no_display, sweep_to_its_end


def resume_run(
    run: Path, changes: Resumption, where: CheckOptions, display: Display = no_display
) -> Run:
    path = log_path(run)
    folder = path.parent
    with closing(LogFile(path)) as file:
        replay = Replay(path)
        state = replay.finish()
        before = state.plan
        if change := _change(state, changes):
            state.apply(change)
        plan = state.plan
        schedule = Schedule(state, asked_anew(before, plan), changes.get("retry_all", False))
        warn_of_edited_specs(plan)

        def reopen_log() -> LogWriter:
            if aside := file.set_aside_tail(replay.end):
                notice("log.torn_tail", f"An unfinished last line was set aside in {aside}.")
            writer = LogWriter(file, replay.end)
            if change:
                writer.append(change)
            writer.sync()  # What a killed process wrote may not have reached the disk.
            return writer

        if not schedule and state.scores.stop:
            reopen_log()
            with display(folder, state, 0):
                standings = write_outputs(folder, state.scores)
            result = Run(folder, state.scores, SweepStopped("done"), standings)
        else:
            with open_checker(plan, [folder, *_other_runs(folder)], where) as checker:
                providers = open_providers(plan)
                require_same_toolchains(state.start, replay.began, checker)
                warn_of_a_tight_budget(plan, providers, state.scores.spent)
                earlier = _still_there(plan)
                services = Services(checker, providers, Recall(earlier, plan) if earlier else None)
                result = sweep_to_its_end(folder, state, reopen_log(), schedule, services, display)
        # A crash may have lost some per-turn files. They wait, so that the first call need not.
        if plan.settings.artifacts and result.stop.cause not in ("interrupted", "disk_fault"):
            rebuild_artifacts(Replay(path, last=replay.end.seq), folder)
        return result


def _change(state: RunState, changes: Resumption) -> SettingsChanged | None:
    before = state.plan
    answered = {key.model for key, row in state.scores.rows.items() if row.tokens}
    plan = changed_plan(before, changes, answered)
    _refuse_to_swap_a_batched_model(state, plan)
    if changes.get("to_end"):
        plan = evolve(plan, settings=evolve(plan.settings, stop_early=False))
    if here := changes.get("here"):
        plan = moved_to(plan, Path(here))
    if plan == before:
        return None
    return SettingsChanged(plan.settings, plan.models, plan.sources if here else None)


def _refuse_to_swap_a_batched_model(state: RunState, plan: Plan) -> None:
    """The batch's replies would be scored as those of the new model."""
    for name in {key.model for key, each in state.open.items() if each.is_in_a_batch}:
        if plan.models[name].id != state.plan.models[name].id:
            raise InputError(
                f"--set id: {name} has a batch under way. Resume without it, or start a new run."
            )


def _other_runs(folder: Path) -> Iterator[Path]:
    return (log.parent for log in folder.absolute().parent.glob(f"*/{LOG_NAME}"))


def _still_there(plan: Plan) -> list[Path]:
    runs = [Path(run).expanduser() for run in plan.sources.reuse]
    for run in runs:
        if not run.exists():
            notice("reuse.missing", f"{run} is gone, so its replies will be bought anew.")
    return [run for run in runs if run.exists()]
