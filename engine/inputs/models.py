"""The `[models.NAME]` tables, and the flags that choose among them or change them."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from attrs import asdict, evolve

from ...events.errors import InputError
from ...events.model import Model, currency_of
from ...events.plan import Plan
from ..paths import portable
from .cohorts import located
from .hosts import DEFAULT_URL, api_in, cap_field, defaults_for, origin
from .prices import priced
from .shape import Document, Place, structure, suggestion

_FLAGS = Place("the command line")


def load_models(
    tables: Document,
    here: Path,
    place: Place,
    wanted: Sequence[str] = (),
    changes: Document | None = None,
    *,
    is_scripted: bool = False,
) -> dict[str, Model]:
    """The models of a new run. A `wanted` name that no table has defines a model by its id."""
    changes = _with_portable_paths(changes or {})
    given = {name: _given(name, table, here, place / name) for name, table in tables.items()}
    written = {name: _model(table, place / name) for name, table in given.items()}
    models: dict[str, Model] = {}
    for name in _chosen(written, wanted, has_endpoint=is_scripted or "base_url" in changes):
        table = given.get(name) or _given(name, {}, here, _FLAGS)
        models[name] = _model(_changed(table, changes), _FLAGS)
    _refuse_a_shared_key(models, changes)
    return priced(models, look_up=() if is_scripted else models)


def resumed_models(
    plan: Plan, names: Collection[str], changes: Document, *, has_spent: bool
) -> dict[str, Model]:
    """All of a run's models, with flags applied to those that are named."""
    changes = _with_portable_paths(changes)
    chosen = {name: _resumed(plan.models[name], changes) for name in names}
    _refuse_a_shared_key(chosen, changes)
    moved = [name for name in names if _listing(chosen[name]) != _listing(plan.models[name])]
    models = priced(plan.models | chosen, look_up=moved if plan.mock is None else ())
    currency = currency_of(plan.models)
    had_prices = any(model.price for model in plan.models.values())
    if has_spent and had_prices and currency not in (None, currency_of(models)):
        raise InputError(
            f'--set price: this run counts its money in {currency}. Add currency = "{currency}".'
        )
    return models


def name_of(wanted: str, models: dict[str, Model]) -> str:
    """`--model` gives a table's name or its id."""
    by_id = (name for name, model in models.items() if model.id == wanted)
    return wanted if wanted in models else next(by_id, wanted)


def _chosen(models: dict[str, Model], wanted: Sequence[str], *, has_endpoint: bool) -> list[str]:
    names = [name_of(name, models) for name in wanted] or list(models)
    uses_default = any(origin(model.base_url) == origin(DEFAULT_URL) for model in models.values())
    for name in names:
        # A slip must not send the experiment to a provider that its file never names.
        if name not in models and models and not (has_endpoint or uses_default):
            raise InputError(
                f"--model {name} is not in the experiment. {suggestion(name, models)} "
                "For a new model, add --base-url."
            )
    return names


def _given(name: str, table: object, here: Path, place: Place) -> Document:
    given: Document = {"id": name, "base_url": DEFAULT_URL}
    given |= structure(table, dict[str, Any], place)
    if isinstance(file := given.get("ca_file"), str) and file:
        given["ca_file"] = portable(located(file, here))
    return given


def _model(given: Document, place: Place) -> Model:
    model = structure(given, Model, place)
    if not model.id.strip():
        raise place.error("has a blank id. Give the provider's name for the model.")
    if model.price and (currency := model.price.currency) is not None:
        if not (len(currency) == 3 and currency.isascii() and currency.isalpha()):
            raise (place / "price" / "currency").error('must be a code such as "USD" or "EUR".')
        model = evolve(model, price=evolve(model.price, currency=currency.upper()))
    return evolve(model, **defaults_for(model, given))


def _with_portable_paths(changes: Document) -> Document:
    if file := changes.get("ca_file"):
        return changes | {"ca_file": portable(Path(str(file)).expanduser())}
    return changes


def _changed(table: Document, changes: Document) -> Document:
    """A key goes only to the endpoint that it was named for."""
    if origin(str(changes.get("base_url", table["base_url"]))) != origin(table["base_url"]):
        table = table | {"api_key_env": None, "headers_env": {}}
    return table | changes


def _resumed(model: Model, changes: Document) -> Model:
    """The log spells out every setting, so only those that cannot stay follow a change."""
    table = _changed(asdict(model), changes)
    if "base_url" in changes and "api" not in changes:
        table["api"] = api_in(str(changes["base_url"])) or model.api
    new = _model(table, _FLAGS)
    field = cap_field(new.base_url, new.api)
    if "max_tokens_field" not in changes and field != cap_field(model.base_url, model.api):
        return evolve(new, max_tokens_field=field)
    return new


def _listing(model: Model) -> object:
    """All that a listed price depends on."""
    return model.id, model.base_url, model.body


def _refuse_a_shared_key(models: dict[str, Model], changes: Document) -> None:
    has_several = len({origin(model.base_url) for model in models.values()}) > 1
    for key, flag in (("api_key_env", "--api-key-env"), ("headers_env", "--set headers_env")):
        if changes.get(key) and has_several:
            raise InputError(
                f"{flag} would send one key to several endpoints. Choose a model with --model."
            )
