"""What a model's address and id tell of the settings that suit it."""

from urllib.parse import SplitResult, urlsplit

from ...events.model import Api, Model
from ...events.patterns import regex
from .shape import Document

DEFAULT_URL = "https://openai.inference.de-txl.ionos.com/v1"
DEFAULT_KEY_VARIABLE = "IONOS_API_TOKEN"
_OPENAI_HOSTS = ("api.openai.com", ".openai.azure.com", ".cognitiveservices.azure.com")
_ROUTES: dict[str, Api] = {"completions": "chat", "messages": "messages", "responses": "responses"}
_ONLY_RESPONSES = regex(
    r"(o\d|gpt-|codex).*\b(pro|codex|deep-research|cyber|law|healthcare|rosalind|daybreak)\b"
)
# These reason unless told not to, and then take no temperature. GPT-5.1 to 5.4 must be told to.
_REASONS_BY_DEFAULT = regex(r"o\d|gpt-5(?!\.[1-4]\b|-chat)|gpt-[6-9]")
# An address, a name without a dot, or one that only a local network knows.
_LOCAL_HOST = regex(r"[\d.]*|[^.]*|.*:.*|.*\.(localhost|local|internal|test)")


def defaults_for(model: Model, given: Document) -> Document:
    """The settings that suit the model, but for those that the user has `given`."""
    api = model.api if "api" in given else api_in(model.base_url) or _usual_api(model)
    is_default_host = origin(model.base_url) == origin(DEFAULT_URL)
    suited = {
        "api": api,
        "api_key_env": DEFAULT_KEY_VARIABLE if is_default_host else None,
        "max_tokens_field": cap_field(model.base_url, api),
        "temperature": 0 if api == "chat" and not _reasons_at_openai(model) else "omit",
    }
    return {key: value for key, value in suited.items() if key not in given}


def api_in(url: str) -> Api | None:
    """The API whose route the address ends in, if any."""
    return _ROUTES.get(split(url).path.rstrip("/").rpartition("/")[2])


def cap_field(url: str, api: Api) -> str:
    if api == "responses":
        return "max_output_tokens"
    return "max_completion_tokens" if api == "chat" and _is_openai(url) else "max_tokens"


def may_have_listed_price(url: str) -> bool:
    """This spares loading the table of prices for hosts that it cannot hold."""
    return not (_LOCAL_HOST.fullmatch(_host(url)) or origin(url) == origin(DEFAULT_URL))


def origin(url: str) -> tuple[str, str]:
    parts = split(url)
    return parts.scheme, parts.netloc.lower()


def split(url: str) -> SplitResult:
    """A malformed address is refused later, with the other settings of the connection."""
    try:
        return urlsplit(url.strip())
    except ValueError:
        return urlsplit("")


def _host(url: str) -> str:
    return split(url).hostname or ""


def _is_openai(url: str) -> bool:
    return _host(url).endswith(_OPENAI_HOSTS)


def _usual_api(model: Model) -> Api:
    host = _host(model.base_url)
    if host.endswith("api.openai.com") and _ONLY_RESPONSES.match(model.id):
        return "responses"
    return "messages" if host == "api.anthropic.com" else "chat"


def _reasons_at_openai(model: Model) -> bool:
    if not _is_openai(model.base_url):
        return False
    if effort := model.body.get("reasoning_effort"):
        return effort != "none"
    return bool(_REASONS_BY_DEFAULT.match(model.id))
