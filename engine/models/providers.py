"""Choosing who answers for each of a plan's models."""

import resource
from contextlib import suppress

from ...events.errors import InputError
from ...events.plan import Plan
from .imported import ImportedProvider
from .interface import Provider
from .mock import MockProvider

_SPARE_FILES = 256


def open_providers(plan: Plan) -> dict[str, Provider]:
    """Checks the models' settings and keys, and opens no connection."""
    if not plan.models:
        raise InputError("no model to ask. Pass --model ID, or add a [models.NAME] table.")
    if plan.imported is not None:
        return dict.fromkeys(plan.models, ImportedProvider(plan.imported))
    unpriced = [name for name, model in plan.models.items() if model.price is None]
    if plan.settings.cost_budget is not None and unpriced:
        raise InputError(
            f"`cost_budget` needs a price for every model, and `models.{unpriced[0]}.price` is "
            "missing. Add price = { input = ..., output = ... }, per million tokens. A price from "
            'the table is used only where all other prices have currency = "USD".'
        )
    if plan.mock is not None:
        return dict.fromkeys(plan.models, MockProvider(plan))
    from .http import HttpProvider

    concurrency = plan.settings.concurrency
    _allow_open_files(2 * concurrency * len(plan.models) + _SPARE_FILES)
    return {name: HttpProvider(name, model, concurrency) for name, model in plan.models.items()}


def _allow_open_files(count: int) -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < count:
        with suppress(ValueError, OSError):
            resource.setrlimit(
                resource.RLIMIT_NOFILE, (min(count, hard) if hard > 0 else count, hard)
            )
