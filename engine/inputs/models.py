"""The `[models.NAME]` tables, and the flags that choose among them or change them."""

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from attrs import evolve

from ...events.codec import converter
from ...events.errors import InputError
from ...events.model import Model
from ..paths import portable
from .cohorts import located
from .shape import Document, Place, checked, structure, suggestion

DEFAULT_URL = "https://openai.inference.de-txl.ionos.com/v1"
DEFAULT_KEY_VARIABLE = "IONOS_API_TOKEN"
_NEW_CAP_HOSTS = ("api.openai.com", ".openai.azure.com", ".cognitiveservices.azure.com")


def load_models(tables: Document, here: Path, place: Place) -> dict[str, Model]:
    return {name: _model(name, table, here, place / name) for name, table in tables.items()}


def name_of(wanted: str, models: dict[str, Model]) -> str:
    """`--model` gives a table's name or its id."""
    by_id = (name for name, model in models.items() if model.id == wanted)
    return wanted if wanted in models else next(by_id, wanted)


def chosen(models: dict[str, Model], wanted: list[str], *, has_endpoint: bool) -> dict[str, Model]:
    """A name that no table has defines a model by its id."""
    names = [name_of(name, models) for name in wanted] or list(models)
    uses_default = any(_origin(model.base_url) == _origin(DEFAULT_URL) for model in models.values())
    for name in names:
        # A slip must not send the experiment to a provider that its file never names.
        if name not in models and models and not (has_endpoint or uses_default):
            raise InputError(
                f"--model {name} is not in the experiment. {suggestion(name, models)} "
                "For a new model, add --base-url."
            )
    return {name: models.get(name) or _model(name, {}, Path(), Place("--model")) for name in names}


def changed(models: dict[str, Model], changes: Document) -> dict[str, Model]:
    """Apply flags to each model. A key goes only to the endpoint that it was named for."""
    if changes.get("ca_file"):
        changes = changes | {"ca_file": portable(Path(str(changes["ca_file"])).expanduser())}
    result = {name: _changed(model, changes) for name, model in models.items()}
    if "api_key_env" in changes and len({_origin(m.base_url) for m in result.values()}) > 1:
        raise InputError(
            "--api-key-env would send one key to several endpoints. Choose a model with --model."
        )
    return result


def _model(name: str, table: object, here: Path, place: Place) -> Model:
    given: Document = checked(table, dict[str, Any], place)
    model = structure({"id": name, "base_url": DEFAULT_URL} | given, Model, place)
    if not model.id.strip():
        raise place.error("has a blank id. Give the provider's name for the model.")
    if "api_key_env" not in given and _origin(model.base_url) == _origin(DEFAULT_URL):
        model = evolve(model, api_key_env=DEFAULT_KEY_VARIABLE)
    if "max_tokens_field" not in given:
        model = evolve(model, max_tokens_field=_cap_field(model.base_url))
    return evolve(model, ca_file=model.ca_file and portable(located(model.ca_file, here)))


def _changed(model: Model, changes: Document) -> Model:
    url = str(changes.get("base_url", model.base_url))
    if _origin(url) != _origin(model.base_url):
        model = evolve(model, api_key_env=None, headers_env={})
        if _cap_field(url) != _cap_field(model.base_url):
            model = evolve(model, max_tokens_field=_cap_field(url))
    return structure(converter.unstructure(model) | changes, Model, Place("the command line"))


def _origin(url: str) -> tuple[str, str]:
    try:
        parts = urlsplit(url.strip())
    except ValueError:
        return "", url
    return parts.scheme, parts.netloc.lower()


def _cap_field(url: str) -> str:
    is_new = _origin(url)[1].endswith(_NEW_CAP_HOSTS)
    return "max_completion_tokens" if is_new else "max_tokens"
