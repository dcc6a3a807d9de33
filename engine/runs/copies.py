"""Which copy of a project a recorded run is to be checked with."""

from collections.abc import Iterator
from pathlib import Path

from ...events.errors import InputError
from ...events.plan import Plan
from ..inputs.files import read_text


def copy_at_hand(plan: Plan, run: Path) -> Path | None:
    """The experiment's folder in another copy of the project, around the run or around us.

    A log names the folder that it was made in, but a checkout elsewhere has its own compiler.
    """
    recorded = Path(plan.sources.here).expanduser()
    for start in (run.resolve(), Path.cwd()):
        for folder in _lookalikes(recorded, start):
            if folder.resolve() == recorded.resolve():
                break
            if _holds_the_experiment(folder, plan):
                return folder
    return None


def _lookalikes(recorded: Path, start: Path) -> Iterator[Path]:
    """Each ending of the recorded path below each folder around `start`, the nearest first."""
    for root in (start, *start.parents):
        for cut in range(1, len(recorded.parts) + 1):
            yield root.joinpath(*recorded.parts[cut:])


def _holds_the_experiment(folder: Path, plan: Plan) -> bool:
    """Its file has the recorded name, and names every cohort. Its tools may be yet to be built."""
    try:
        text = read_text(folder / Path(plan.sources.answers[0]).name)
    except (InputError, IndexError):
        return False
    return all(name in text or cohort.ablation for name, cohort in plan.cohorts.items())
