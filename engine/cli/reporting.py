"""The command that writes the HTML report."""

from pathlib import Path

import click

from ...events.errors import InputError
from . import options
from .options import PATH, say


@click.command()
@options.run_folder
@click.argument("other", type=PATH, required=False, metavar="[RUN_B]")
@click.option(
    "--out", type=PATH, help="The HTML file to write [RUN/report.html; RUN_B/comparison.html]."
)
@click.option("--charts", type=PATH, metavar="DIR", help="Also write each chart there, as SVG.")
def report(run: Path, other: Path | None, out: Path | None, charts: Path | None) -> None:
    """Write one HTML file that works offline: a run's report, or what changed between two."""
    from ..runs.reporting import write_charts, write_html_report

    if charts and other:
        raise InputError("--charts draws one run. Leave it out, or name only one run.")
    print(write_html_report(run, out, other), flush=True)
    if charts:
        say("\n".join(map(str, write_charts(run, charts))))


COMMANDS = (report,)
