"""The command that writes the HTML report."""

from pathlib import Path

import click

from . import options
from .options import PATH


@click.command()
@options.run_folder
@click.option("--out", type=PATH, help="The file to write [RUN/report.html].")
def report(run: Path, out: Path | None) -> None:
    """Write report.html, one file that works offline."""
    from ..runs.reporting import write_html_report

    print(write_html_report(run, out))


COMMANDS = (report,)
