"""Published benchmarks, from local files, as an experiment that is ready to verify and run."""

from collections.abc import Sequence
from pathlib import Path

from attrs import evolve, frozen

from ....events.errors import InputError
from ...toolchains.presets import load_preset
from ..shape import Place
from ..tasks import parse_task
from .found import Form, Found, Layout, LeftOut
from .sources import entries
from .writing import task_document, write_experiment

__all__ = ["Imported", "Layout", "import_benchmark"]

_REASONS_SHOWN = 3


@frozen
class Imported:
    """`counts` are the tasks of each cohort. `left_out` and `notes` hold (task, reason) pairs."""

    experiment: Path
    tasks: int
    counts: dict[str, int]
    left_out: list[tuple[str, str]]
    notes: list[tuple[str, str]]


def import_benchmark(sources: Sequence[Path], out: Path, layout: Layout | None = None) -> Imported:
    """Tasks with one id become one task in several languages. Nothing is ever overwritten."""
    layout = layout or Layout()
    for language in layout.languages:
        load_preset(language)
    named: list[tuple[str, Found]] = []
    left_out: list[tuple[str, str]] = []
    for source in sources:
        for entry in entries(source, layout):
            try:
                found = entry.read()
                parse_task(task_document([found], found.forms), Place("as a task"))
            except (LeftOut, InputError) as error:
                left_out.append((entry.name, str(error).rstrip(".")))
            else:
                named.append((entry.name, found))

    ids = {found.id for _, found in named}
    tasks: dict[str, list[Found]] = {}
    forms: dict[str, Form] = {}
    notes: list[tuple[str, str]] = []
    for name, found in named:
        if found.alias in ids:
            found = evolve(found, id=found.alias, note="takes MultiPL-E's id, to be paired with it")
        earlier = {form.name for other in tasks.get(found.id, ()) for form in other.forms}
        if any(form.name in earlier for form in found.forms):
            left_out.append((name, "an earlier task has its id and language"))
        elif clash := _clash(found, forms):
            left_out.append((name, f"it needs another {clash} cohort than earlier tasks do"))
        else:
            tasks.setdefault(found.id, []).append(found)
            forms = {**forms, **{form.name: forms.get(form.name, form) for form in found.forms}}
            if found.note:
                notes.append((name, found.note))
    if not tasks:
        reasons = [f"{name}: {reason}." for name, reason in left_out[:_REASONS_SHOWN]]
        raise InputError("\n".join(("no task could be brought in.", *reasons)))

    documents = [task_document(parts, forms.values()) for parts in tasks.values()]
    experiment = write_experiment(out, documents, forms.values(), sources, [*left_out, *notes])
    counts = dict.fromkeys(forms, 0)
    for form in (form for parts in tasks.values() for found in parts for form in found.forms):
        counts[form.name] += 1
    return Imported(experiment, len(tasks), counts, left_out, notes)


def _clash(found: Found, forms: dict[str, Form]) -> str | None:
    """One cohort cannot run both a function and, say, an exercise."""
    for form in found.forms:
        first = forms.get(form.name, form)
        if (first.files, first.settings) != (form.files, form.settings):
            return form.name
    return None
