"""The commands for making an experiment and trusting it: init, verify, recheck, harvest."""

import shlex
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import click

from ...events.errors import InputError
from . import options
from .options import PATH, say, show

if TYPE_CHECKING:
    from ..checks.checkers import CheckOptions
    from ..inputs.experiment import Overrides

TEMPLATES = ("starter", "original", "suite", "unit-tests", "benchmark", "repair-trial")


@click.command()
@click.argument("folder", type=PATH)
@click.option(
    "--from",
    "template",
    type=click.Choice(TEMPLATES),
    default="starter",
    help="The bundled experiment to copy [starter].",
)
def init(folder: Path, template: str) -> None:
    """Write an experiment to start from. It never overwrites."""
    from ..inputs.bundled import copy_template

    copy_template(template, folder)
    experiment = shlex.quote(str(folder / "experiment.toml"))
    show(
        f"Wrote {experiment}. Next:\n  xmodel-harness verify {experiment}\n"
        f"  xmodel-harness run {experiment} --model ID --base-url URL --dry-run"
    )


@click.command()
@click.argument("experiment", type=PATH)
@options.selection
@options.where
def verify(experiment: Path, **flags: Any) -> int:
    """Check that every reference solution passes, and that an empty program fails."""
    from ..checks.checkers import open_checker
    from ..inputs.experiment import load_experiment
    from ..runs.cautions import warn_of_strays
    from ..runs.preflight import preflight

    loaded = load_experiment(experiment, cast("Overrides", flags))
    warn_of_strays(loaded)
    with open_checker(loaded.plan, [], cast("CheckOptions", flags)) as checker:
        if checker.ail:
            say(f"AILang compiler: {checker.ail}")
        findings = preflight(loaded.plan, loaded.references, checker, thorough=True)
    for problem in findings.problems:
        show(f"FAILED {problem}")
    unproven = Counter(pair[0] for pair in loaded.plan.pairs() if pair not in loaded.references)
    listed = ", ".join(f"{count} in {cohort}" for cohort, count in unproven.items())
    without = f" Tasks with no reference, and so not proven: {listed}." if unproven else ""
    show(f"{findings.passed} of {len(loaded.references)} references are green.{without}")
    return 1 if findings.problems else 0


@click.command()
@options.run_folder
@click.argument("experiment", type=PATH, required=False)
@options.where
def recheck(run: Path, experiment: Path | None, **flags: Any) -> int:
    """Take a run's programs through today's toolchain and cases; exit 1 if a verdict moved."""
    from ..inputs.experiment import load_experiment
    from ..runs import recheck as again

    today = load_experiment(experiment, {}) if experiment else None
    result = again.recheck(run, today, cast("CheckOptions", flags))
    for moves, arrow in ((result.moved, "->"), (result.unmeasured, "-> not measured:")):
        for move in moves:
            show(f"{move.conversation.name} turn {move.turn}: {move.before} {arrow} {move.now}")
    skipped = f" {result.skipped} are not in that experiment." if result.skipped else ""
    show(f"{len(result.moved)} of {result.checked} verdicts moved.{skipped}")
    return 1 if result.moved or result.unmeasured else 0


@click.command()
@options.run_folder
@click.option("--out", type=PATH, required=True, help="The JSONL file of tasks to write.")
@click.option("--per-task", type=click.IntRange(1), default=1, help="Failures of each task [1].")
def harvest(run: Path, out: Path, per_task: int) -> None:
    """Make tasks whose first attempts are a run's failures, for a repair trial."""
    import orjson

    from ...events.codec import converter
    from ...projections.folds.state import Replay
    from ...projections.folds.transcripts import transcripts
    from ...projections.render.repair_tasks import repair_tasks

    replay = Replay(run)
    tasks = list(repair_tasks(replay.state.plan, transcripts(replay), per_task))
    if not tasks:
        raise InputError(f"{run} holds no failed program to make a task from.")
    if out.exists():
        raise InputError(f"{out} already exists, and harvest never overwrites. Name a new file.")
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_bytes(b"".join(orjson.dumps(converter.unstructure(task)) + b"\n" for task in tasks))
    show(f"Wrote {len(tasks)} tasks to {out}. Name it as `tasks` in an experiment file.")
