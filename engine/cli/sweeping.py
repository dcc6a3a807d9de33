"""The commands that ask models: run, resume, demo, and the original command line."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import click

from . import options
from .options import PATH, say, show

if TYPE_CHECKING:
    from ..checks.checkers import CheckOptions
    from ..inputs.experiment import Experiment, Overrides
    from ..runs.sweeping import Run

INTERRUPTED = 130
_NEXT_STEPS = """To start a study of your own:
  xmodel-harness init DIR
To run this same experiment on a real model, at IONOS unless you add --base-url URL:
  IONOS_API_TOKEN=... xmodel-harness --model Qwen/Qwen3-Coder-Next"""


@click.command()
@click.argument("experiment", type=PATH)
@options.selection
@click.option("--ablate", metavar="COHORT", help="Add a cohort without each section of its spec.")
@click.option(
    "--replies",
    metavar="MODEL=FILE",
    multiple=True,
    callback=options.replies,
    help="Score generations made elsewhere.",
)
@options.sweep
def run(experiment: Path, **flags: Any) -> int:
    """Run an experiment, and print the run's folder."""
    from ..inputs.experiment import load_experiment

    return _start(load_experiment(experiment, cast("Overrides", flags)), flags)


@click.command(hidden=True)
@click.option("--rendered", type=PATH, help="A folder with json.md and ailx.md [bundled].")
@click.option("--tasks", "task_folder", type=PATH, help="A folder of *.task.json [bundled].")
@options.sweep
def original(rendered: Path | None, task_folder: Path | None, **flags: Any) -> int:
    """Run the original experiment: AILang as JSON against S-expressions."""
    from ..inputs import bundled

    return _start(bundled.original(rendered, task_folder, cast("Overrides", flags)), flags)


@click.command()
@options.run_folder
@options.model
@options.changes
@click.option("--retry-all", is_flag=True, help="Also ask again what was filtered or too large.")
@click.option("--to-end", is_flag=True, help="Also run the tasks that --stop-early skipped.")
@click.option("--here", type=PATH, help="Where the experiment's folder is now, if it has moved.")
@options.where
def resume(run: Path, **flags: Any) -> int:
    """Go on from a run's log. --model chooses the models that a change is for."""
    from ..inputs.changes import Resumption
    from ..runs.resuming import resume_run
    from .progress import display

    return _conclude(
        resume_run(run, cast(Resumption, flags), cast("CheckOptions", flags), display), flags
    )


@click.command()
@options.out
@options.where
def demo(out: Path, **flags: Any) -> int:
    """Run the original experiment offline, on scripted replies."""
    from ...projections.render.summary import headline
    from ..inputs import bundled
    from ..runs.reporting import write_html_report
    from ..runs.starting import start_run
    from .progress import display

    say("The replies are scripted, not a model's. The compiler, the log and the scores are real.")
    experiment = bundled.original(None, None, {"mock": bundled.DEMO_MOCK, "models": ["scripted"]})
    result = start_run(experiment, out, (), cast("CheckOptions", flags), display)
    if result.stop.cause != "done":
        return _conclude(result, flags)
    report = write_html_report(result.folder)
    show(f"\n{headline(result.scores, result.standings)}")
    show(f"\nOpen {report} for the conversations.\n{_NEXT_STEPS}")
    return 0


def _start(experiment: "Experiment", flags: dict[str, Any]) -> int:
    from ..runs.starting import start_run
    from .progress import display

    where = cast("CheckOptions", flags)
    if flags["dry_run"]:
        from ..runs.forecast import dry_run

        show(dry_run(experiment, flags["out"], flags["reuse"], where))
        return 0
    return _conclude(start_run(experiment, flags["out"], flags["reuse"], where, display), flags)


def _conclude(result: "Run", flags: dict[str, Any]) -> int:
    from ...projections.render.summary import headline
    from ..models.interface import LASTING_CAUSES, NOT_IMPORTED

    stop, status = result.stop, result.scores.run_status
    again = ["xmodel-harness", "resume", str(result.folder)]
    again += ["--cluster", flags["cluster"]] if flags["cluster"] else []
    again += [] if flags["confined"] else ["--no-confinement"]
    if stop.cause == "interrupted":
        say(f"Interrupted; every reply received is kept. To go on:\n  {shlex.join(again)}")
        return INTERRUPTED
    rows = result.scores.rows.values()
    if any(row.turns for row in rows):
        say(f"\n{headline(result.scores, result.standings)}")
    if cut := sum(row.failures.count("truncated") for row in rows):
        say(f"Failed turns whose reply reached the output cap: {cut:,}. --max-tokens raises it.")
    if stop.detail:
        say(f"\nStopped ({stop.cause}): {stop.detail}")
    if status == "incomplete" or stop.detail:
        causes = {row.cause for row in rows if not row.measured and row.status != "skipped"}
        if causes == {NOT_IMPORTED}:
            key = next(row.key for row in rows if row.cause == NOT_IMPORTED)
            say(
                f"The run is incomplete: the replies of {key.model} have no line for {key.task}. "
                "Add what is missing, or choose tasks with --task."
            )
            return 1
        if causes <= LASTING_CAUSES and not stop.detail:
            again.append("--retry-all")
            say(f"The rest failed as {', '.join(sorted(causes))}, and would again as things stand.")
            say("First change the server, or the model's settings with --set.")
        say(f"The run is incomplete. To go on:\n  {shlex.join(again)}")
        return 1
    if any(row.status == "skipped" for row in rows):
        say(f"It stopped early. To run the skipped tasks too:\n  {shlex.join(again)} --to-end")
    if status == "budget_exceeded":
        has_money = result.scores.plan.settings.cost_budget is not None
        flag = "--token-budget N --cost-budget X" if has_money else "--token-budget N"
        say(f"The budget is spent. To go on with a higher one:\n  {shlex.join(again)} {flag}")
    return 0


COMMANDS = (run, resume, demo, original)
