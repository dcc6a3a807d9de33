"""The command that makes an experiment from a published benchmark."""

import shlex
from pathlib import Path
from typing import Any

import click

from .options import PATH, show

_NAMES_SHOWN = 5


@click.command("import")
@click.argument("sources", type=PATH, nargs=-1, required=True, metavar="SOURCE...")
@click.option("--out", type=PATH, required=True, help="The folder to write the experiment in.")
@click.option("--language", "languages", multiple=True, help="A cohort, for a list of cases.")
@click.option("--id-field", help="In a list of cases: the field with a task's id.")
@click.option("--description-field", help="The field with its description.")
@click.option("--cases-field", help="The field with its cases.")
@click.option("--input-field", help="The field with a case's input.")
@click.option("--output-field", help="The field with a case's expected output.")
@click.option("--reference-field", help="The field with a solution in the first language.")
@click.option("--label-field", "label_fields", multiple=True, help="A field to group results by.")
@click.option("--only", multiple=True, metavar="LABEL=VALUE", help="Such as split=test, for MBPP.")
def import_(sources: tuple[Path, ...], out: Path, **fields: Any) -> None:
    """Make an experiment from HumanEval, MBPP, MultiPL-E, Exercism or a list of cases."""
    from ...projections.render.layout import counted
    from ...projections.render.text import one_line
    from ..inputs.importing import FieldNames, import_benchmark
    from ..inputs.importing.writing import REMARKS

    imported = import_benchmark(sources, out, FieldNames(**fields))
    counts = ", ".join(f"{count:,} in {cohort}" for cohort, count in imported.counts.items())
    show(f"Imported {counted(imported.tasks, 'task')}: {counts}.")
    for heading, remarks in (("Left out", imported.left_out), ("Note", imported.notes)):
        by_reason: dict[str, list[str]] = {}
        for name, reason in remarks:
            by_reason.setdefault(reason, []).append(name)
        for reason, names in by_reason.items():
            show(f"{heading} ({len(names):,}): {one_line(reason)}.")
            for name in names[:_NAMES_SHOWN]:
                show(f"  {one_line(name)}")
            if len(names) > _NAMES_SHOWN:
                show(f"  ... and {len(names) - _NAMES_SHOWN:,} more, in {out / REMARKS}")
    experiment = shlex.quote(str(imported.experiment))
    show(
        f"Next:\n  xmodel-harness verify {experiment}\n"
        f"  xmodel-harness run {experiment} --model ID --base-url URL --dry-run"
    )


COMMANDS = (import_,)
