"""A run whose experiment's folder has moved."""

from pathlib import Path

from attrs import evolve

from ...events.errors import InputError
from ...events.plan import Plan
from ..paths import portable


def moved_to(plan: Plan, folder: Path) -> Plan:
    """The plan with all that lay in the experiment's folder now in this one."""
    if folder.is_file():
        folder = folder.parent
    if not folder.is_dir():
        raise InputError(f"--here {folder} is not a folder. Name the one with the experiment file.")
    sources = plan.sources

    def moved(path: str) -> str:
        is_inside = Path(path).is_relative_to(sources.here)
        return portable(folder / Path(path).relative_to(sources.here)) if is_inside else path

    now = evolve(
        sources,
        here=portable(folder),
        spec_parts={moved(path): digest for path, digest in sources.spec_parts.items()},
        answers=tuple(map(moved, sources.answers)),
        reuse=tuple(map(moved, sources.reuse)),
    )
    return evolve(plan, sources=now)
