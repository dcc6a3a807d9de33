"""Published benchmarks, from local files, as an experiment that is ready to verify and run."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from attrs import evolve, frozen

from ....events.errors import InputError
from ...toolchains.presets import load_preset
from ..shape import Place, suggestion
from ..tasks import parse_task
from .found import FieldNames, Found, FoundCohort, LeftOut
from .sources import entries
from .writing import task_document, write_experiment

__all__ = ["FieldNames", "Imported", "import_benchmark"]

Named = tuple[str, Found]
Remarks = list[tuple[str, str]]
_REASONS_SHOWN = 3


@frozen
class Imported:
    """`counts` are the tasks of each cohort. `left_out` and `notes` hold (task, reason) pairs."""

    experiment: Path
    tasks: int
    counts: dict[str, int]
    left_out: Remarks
    notes: Remarks


def import_benchmark(
    sources: Sequence[Path], out: Path, fields: FieldNames | None = None
) -> Imported:
    """Tasks with one id become one task in several languages. Nothing is ever overwritten."""
    fields = fields or FieldNames()
    for language in fields.languages:
        load_preset(language)
    left_out: Remarks = []
    named = list(_read(sources, fields, left_out))
    if not named:
        reasons = [f"{name}: {reason}." for name, reason in left_out[:_REASONS_SHOWN]]
        raise InputError("\n".join(("no task could be brought in.", *reasons)))
    for label in fields.only:
        named = _with_label(named, label)

    tasks: dict[str, list[Found]] = {}
    cohorts: dict[str, FoundCohort] = {}
    counts: Counter[str] = Counter()
    notes: Remarks = []
    for name, found in _paired(named):
        if clash := _clash(found, tasks.get(found.id, ()), cohorts):
            left_out.append((name, clash))
            continue
        tasks.setdefault(found.id, []).append(found)
        for cohort in found.cohorts:
            cohorts.setdefault(cohort.name, cohort)
            counts[cohort.name] += 1
        if found.note:
            notes.append((name, found.note))

    documents = [task_document(parts, cohorts.values()) for parts in tasks.values()]
    experiment = write_experiment(out, documents, cohorts.values(), sources, [*left_out, *notes])
    return Imported(experiment, len(tasks), dict(counts), left_out, notes)


def _read(sources: Sequence[Path], fields: FieldNames, left_out: Remarks) -> Iterator[Named]:
    """The tasks that load. The others are added to `left_out`."""
    for source in sources:
        for entry in entries(source, fields):
            try:
                found = entry.read()
                parse_task(task_document([found], found.cohorts), Place("as a task"))
            except (LeftOut, InputError) as error:
                left_out.append((entry.name, str(error).rstrip(".")))
            else:
                yield entry.name, found


def _with_label(named: list[Named], label: str) -> list[Named]:
    def labels(found: Found) -> set[str]:
        return {f"{name}={value}" for name, value in found.meta.items()}

    if chosen := [(name, found) for name, found in named if label in labels(found)]:
        return chosen
    known = sorted({each for _, found in named for each in labels(found)})
    hint = suggestion(label, known) if known else "Name the field with --label-field."
    raise InputError(f"--only {label} matches no task. {hint}")


def _paired(named: list[Named]) -> Iterator[Named]:
    ids = {found.id for _, found in named}
    for name, found in named:
        if found.alias in ids:
            yield name, evolve(found, id=found.alias, note="takes MultiPL-E's id, to pair with it")
        else:
            yield name, found


def _clash(found: Found, namesakes: Sequence[Found], cohorts: dict[str, FoundCohort]) -> str | None:
    taken = {cohort.name for other in namesakes for cohort in other.cohorts}
    for cohort in found.cohorts:
        if cohort.name in taken:
            return "an earlier task has its id and language"
        first = cohorts.get(cohort.name, cohort)
        if (first.files, first.settings) != (cohort.files, cohort.settings):
            return f"it needs another kind of {cohort.name} cohort than earlier tasks do"
    return None
