"""Things that are allowed, but probably not what the user meant."""

from pathlib import Path

from ...events.codec import digest
from ...events.errors import InputError
from ...events.plan import Plan
from ..inputs.experiment import Experiment
from ..inputs.files import read_text
from ..notices import notice


def warn_of_same_samples(plan: Plan) -> None:
    greedy = [name for name, model in plan.models.items() if model.temperature == 0]
    if plan.settings.samples > 1 and greedy:
        notice(
            "samples.temperature_zero",
            f"Warning: {plan.settings.samples} samples at temperature 0 ({', '.join(greedy)}) "
            "will be nearly the same, and each is paid for. Raise the temperature, or add tasks.",
        )


def warn_of_strays(experiment: Experiment) -> None:
    for path in experiment.strays:
        notice(
            "tasks.stray", f"Warning: {path} is left out, as its name does not end in .task.json."
        )


def warn_of_edited_specs(plan: Plan) -> None:
    for path, recorded in plan.sources.spec_parts.items():
        try:
            is_edited = digest(read_text(Path(path).expanduser())) != recorded
        except InputError:
            continue  # The log is all that a resume needs.
        if is_edited:
            notice("spec.edited", f"The spec {path} has changed; the recorded one is used.")
