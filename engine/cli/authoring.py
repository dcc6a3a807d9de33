"""The commands for making an experiment and trusting it: init and verify."""

import shlex
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import click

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
    from ..runs.cautions import warn_of_doubtful_tasks
    from ..runs.harvesting import without_mended
    from ..runs.preflight import preflight

    loaded = load_experiment(experiment, cast("Overrides", flags))
    warn_of_doubtful_tasks(loaded)
    with open_checker(loaded.plan, [], cast("CheckOptions", flags)) as checker:
        if checker.ail:
            say(f"AILang compiler: {checker.ail}")
        loaded = without_mended(loaded, checker)
        findings = preflight(loaded.plan, loaded.references, checker, thorough=True)
    for problem in findings.problems:
        show(f"FAILED {problem}")
    unproven = Counter(pair[0] for pair in loaded.plan.pairs() if pair not in loaded.references)
    listed = ", ".join(f"{count} in {cohort}" for cohort, count in unproven.items())
    without = f" Tasks with no reference, and so not proven: {listed}." if unproven else ""
    show(f"{findings.passed} of {len(loaded.references)} references are green.{without}")
    return 1 if findings.problems else 0


COMMANDS = (init, verify)
