"""Starting a run: every refusal first, then its folder and its sweep."""

import os
from collections.abc import Generator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from attrs import evolve

from ...events.errors import InputError
from ...events.log import LOG_NAME
from ...events.types import (
    RunStarted,
)
from ...events.writer import LogFile, LogWriter, sync_folder
from ...projections.folds.scores import Spending
from ...projections.folds.state import RunState
from .. import VERSION
from ..checks.checkers import CheckOptions, open_checker
from ..inputs.experiment import Experiment
from ..models.providers import open_providers
from ..notices import notice
from ..paths import portable
from ..sweep.reuse import Recall
from ..sweep.schedule import Schedule
from .cautions import (
    warn_of_a_tight_budget,
    warn_of_same_samples,
    warn_of_strays,
)
from .preflight import require_health
from .sweeping import Display, Run, Services, no_display, sweep_to_its_end


@contextmanager
def prepared(
    experiment: Experiment, out: Path, reuse: Sequence[Path], where: CheckOptions
) -> Generator[tuple[RunStarted, Services]]:
    """Everything that can refuse a run, before a folder exists or a token is spent."""
    plan = experiment.plan
    plan = evolve(plan, sources=evolve(plan.sources, reuse=tuple(map(portable, reuse))))
    with open_checker(plan, [out], where) as checker:
        services = Services(checker, open_providers(plan), Recall(reuse, plan) if reuse else None)
        warn_of_same_samples(plan)
        warn_of_strays(experiment)
        warn_of_a_tight_budget(plan, services.providers, Spending())
        if services.recall:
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
            return sweep_to_its_end(folder, state, writer, Schedule(state), services, display)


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
