"""Starting a run: every refusal first, then its folder and its sweep."""

import os
from collections.abc import Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from attrs import evolve

from ...events.errors import InputError
from ...events.log import LOG_NAME
from ...events.plan import Plan
from ...events.types import RunStarted
from ...events.writer import LogFile, LogWriter, sync_folder
from ...projections.analysis.stopping import refuse_pointless
from ...projections.folds.scores import Spending
from ...projections.folds.state import RunState
from .. import VERSION
from ..checks.checkers import CheckOptions, open_checker
from ..checks.interface import Checker
from ..conversation.tags import unequal_extraction
from ..inputs.experiment import Experiment
from ..models.providers import open_providers
from ..notices import notice
from ..paths import portable
from ..sweep.reuse import Recall
from ..sweep.schedule import Schedule
from .cautions import warn_of_a_tight_budget, warn_of_doubtful_tasks, warn_of_same_samples
from .harvesting import without_mended
from .preflight import Findings, require_health
from .sweeping import Display, Run, Services, no_display, sweep_to_its_end


@contextmanager
def prepared(
    experiment: Experiment, out: Path, reuse: Sequence[Path], where: CheckOptions
) -> Generator[tuple[RunStarted, Services]]:
    """Everything that can refuse a run, before a folder exists or a token is spent."""
    plan = experiment.plan
    plan = evolve(plan, sources=evolve(plan.sources, reuse=tuple(map(portable, reuse))))
    _refuse_what_cannot_be_judged(plan)
    with open_checker(plan, [out], where) as checker:
        mending, health = _try_meanwhile(evolve(experiment, plan=plan), checker)
        providers = open_providers(plan)
        experiment = mending.result()
        plan = experiment.plan
        services = Services(checker, providers, Recall(reuse, plan) if reuse else None)
        warn_of_same_samples(plan)
        warn_of_doubtful_tasks(experiment)
        for text in unequal_extraction(plan):
            notice("cohorts.unequal_extraction", text)
        warn_of_a_tight_budget(plan, services.providers, Spending())
        if services.recall:
            notice("reuse.outlook", services.recall.outlook())
        baselines = health.result().baselines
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


def _try_meanwhile(
    experiment: Experiment, checker: Checker
) -> tuple[Future[Experiment], Future[Findings]]:
    """The user's own programs are checked while the providers load. Closing the checker ends it."""
    beside = ThreadPoolExecutor(1)
    mending = beside.submit(without_mended, experiment, checker)
    health = beside.submit(
        lambda: require_health(mending.result().plan, mending.result().references, checker)
    )
    beside.shutdown(wait=False)
    return mending, health


def _refuse_what_cannot_be_judged(plan: Plan) -> None:
    settings = plan.settings
    if settings.metric == "repair" and settings.max_turns == 1:
        raise InputError('metric = "repair" needs a second turn. Raise `max_turns`.')
    supplied = (plan.task_for(*pair).first_attempt is not None for pair in plan.pairs())
    if settings.metric == "first_attempt" and all(supplied):
        raise InputError('every task supplies its first attempt, so use metric = "repair".')
    if settings.stop_early:
        refuse_pointless(plan)
    elif settings.margin is not None:
        raise InputError("--margin says when --stop-early may stop. Add that flag.")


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
