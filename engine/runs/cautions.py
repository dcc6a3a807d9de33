"""Things that are allowed, but probably not what the user meant."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path

from ...events.codec import digest
from ...events.dialogue import messages
from ...events.errors import InputError
from ...events.model import cost_of
from ...events.plan import Key, Plan
from ...projections.folds.scores import Spending
from ...projections.render.layout import counted
from ..inputs.experiment import Experiment
from ..inputs.files import read_text
from ..models.interface import Provider, Request
from ..notices import notice


def warn_of_same_samples(plan: Plan) -> None:
    greedy = [name for name, model in plan.models.items() if model.temperature == 0]
    if plan.settings.samples > 1 and greedy and plan.imported is None:
        notice(
            "samples.temperature_zero",
            f"Warning: {plan.settings.samples} samples at temperature 0 ({', '.join(greedy)}) "
            "will be nearly the same, and each is paid for. Raise the temperature, or add tasks.",
        )


def warn_of_a_tight_budget(plan: Plan, providers: Mapping[str, Provider], spent: Spending) -> None:
    """Each call in flight reserves its worst case, so a budget also limits how many there are."""
    settings, (cohort, task) = plan.settings, next(plan.pairs())
    for name, model in plan.models.items():
        key = Key(name, cohort, task, 1)
        worst = providers[name].worst_case(Request(key, 1, messages(plan, key, ())))
        shares: dict[str, tuple[float, float]] = {}
        shares["--token-budget"] = (settings.token_budget - spent.tokens, worst.total)
        if settings.cost_budget is not None and (
            cost := cost_of(plan.models, name, worst, batch=model.batch)
        ):
            shares["--cost-budget"] = (settings.cost_budget - spent.money, cost)
        limits = [(left / each, flag) for flag, (left, each) in shares.items() if each and left > 0]
        if not (limits and providers[name].may_be_billed):
            continue
        room, flag = min(limits)
        conversations = sum(1 for _ in plan.pairs()) * settings.samples
        wanted = conversations if model.batch else min(settings.concurrency, conversations)
        if math.ceil(room) < wanted:
            notice(
                "budget.tight",
                f"The budget allows only {counted(math.ceil(room), 'call')} of {name} at once, not "
                f"{wanted:,}: each reserves its worst case of {worst.total:,} tokens. "
                f"Raise {flag}, or lower --max-tokens.",
            )


def warn_of_doubtful_tasks(experiment: Experiment) -> None:
    for path in experiment.strays:
        notice(
            "tasks.stray", f"Warning: {path} is left out, as its name does not end in .task.json."
        )
    if task := next(_with_windows_lines(experiment), None):
        notice(
            "tasks.carriage_return",
            f"Warning: task {task} expects lines that end in \\r\\n, as on Windows, so a plain "
            'line break fails. If that is not meant, remove each \\r or set match = "trim".',
        )


def _with_windows_lines(experiment: Experiment) -> Iterator[str]:
    """The tasks that need them to the byte, with no reference to show that this is meant."""
    plan = experiment.plan
    for name, task_id in plan.pairs():
        is_exact = (plan.cohorts[name].match or plan.settings.match) == "exact"
        if is_exact and (name, task_id) not in experiment.references:
            task = plan.task_for(name, task_id)
            if any("\r\n" in case.expected_stdout for case in (task, *task.cases)):
                yield task_id


def warn_of_edited_specs(plan: Plan) -> None:
    for path, recorded in plan.sources.spec_parts.items():
        try:
            is_edited = digest(read_text(Path(path).expanduser())) != recorded
        except InputError:
            continue  # The log is all that a resume needs.
        if is_edited:
            notice("spec.edited", f"The spec {path} has changed; the recorded one is used.")
