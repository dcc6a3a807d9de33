"""Flags that change a plan's settings and models."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict

from attrs import asdict, evolve

from ...events.errors import InputError
from ...events.plan import Plan, Settings
from .models import name_of, resumed_models
from .shape import Document, Place, fields_of, structure, suggestion


class Changes(TypedDict, total=False):
    """What both `run` and `resume` can override. None leaves a value as it is."""

    models: Sequence[str]
    base_url: str | None
    api_key_env: str | None
    max_tokens: int | None
    deadline: float | None
    model_settings: Mapping[str, Any]
    token_budget: int | None
    cost_budget: float | None
    concurrency: int | None
    artifacts: bool | None


class Resumption(Changes, total=False):
    """`models` chooses the ones to change. `retry_all` also takes up lasting failures.

    `to_end` also runs what early stopping skipped. `here` is where the experiment's folder is now.
    """

    retry_all: bool
    to_end: bool
    here: Path | str | None


def changed_plan(plan: Plan, changes: Changes, answered: Collection[str]) -> Plan:
    """For a resume. The models that have `answered` must stay who they are."""
    names = [name_of(wanted, plan.models) for wanted in changes.get("models") or plan.models]
    for name in names:
        if name not in plan.models:
            raise InputError(f"--model {name} is not in this run. {suggestion(name, plan.models)}")
    models = resumed_models(plan, names, model_changes(changes), has_spent=bool(answered))
    for name, model in models.items():
        if model.id != plan.models[name].id and name in answered:
            raise InputError(f"--set id: {name} has already replied. Start a new run instead.")
    settings = changed_settings(plan.settings, changes)
    return evolve(plan, settings=settings, models=models)


def asked_anew(before: Plan, now: Plan) -> set[str]:
    """The models whose requests have changed, and so may now pass where they failed."""
    return {name for name, model in now.models.items() if model.terms != before.models[name].terms}


def changed_settings(settings: Settings, changes: Mapping[str, object]) -> Settings:
    given = {k: v for k, v in changes.items() if k in fields_of(Settings) and v is not None}
    return structure(asdict(settings) | given, Settings, Place("the command line"))


def model_changes(changes: Changes) -> Document:
    flags = {key: changes.get(key) for key in ("base_url", "api_key_env", "max_tokens", "deadline")}
    given = {key: value for key, value in flags.items() if value is not None}
    return given | dict(changes.get("model_settings") or {})
