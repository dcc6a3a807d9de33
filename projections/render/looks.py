"""How a run that could stop early may be read, in words."""

from collections.abc import Iterator

from ..analysis.looks import looks_of
from ..folds.scores import Scores
from .layout import counted

LOOKS_NOTE = (
    "Early stopping looked at the results several times, so intervals and corrected p allow for "
    "that. A difference that is found early tends to look larger than it is."
)


def how_to_read(scores: Scores) -> Iterator[str]:
    """Nothing, for a run with a fixed number of tasks."""
    looks = looks_of(scores)
    if looks is None:
        return
    planned = len(scores.plan.tasks)
    stops = sorted({look.tasks for look in scores.looks if look.stopped and look.tasks < planned})
    if not stops:
        yield (
            "This run could have stopped early, so its tests and intervals use the stricter levels "
            f"of its looks ({looks.current.level:g} at {counted(looks.current.tasks, 'task')})."
        )
        return
    span = f"{stops[0]:,}" if len(stops) == 1 else f"{stops[0]:,} to {stops[-1]:,}"
    after = f"after {span} of {counted(planned, 'task')}"
    if looks.ran_to_end:
        yield (
            f"This run stopped early, {after}, and was then resumed to its end. Read it on all its "
            f"tasks, as here, at the level of the last look ({looks.current.level:g}). These "
            "figures replace the early ones, in which a difference tends to look larger than it "
            "is: do not choose between the two."
        )
        return
    is_partial = any((key.model, key.cohort) not in looks.stopped for key in scores.rows)
    yield (
        f"Stopped early{' in part' if is_partial else ''}, {after}. Each comparison is read on the "
        "tasks, and at the stricter level, of the look that settled it. A difference that is found "
        "early tends to look larger than it is."
    )
    if not scores.plan.settings.stop_early:
        yield "The run is being resumed to its end. Until it gets there, the early reading stands."
