"""Where a model's calls go and what they carry, checked once, before anything is sent."""

import ipaddress
import re
import ssl
from base64 import b64encode
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import unquote, unquote_to_bytes

from attrs import field, frozen
from urllib3.util import Url, parse_url

from ...events.errors import InputError
from ...events.model import Model
from ...events.patterns import regex
from .dialects import DIALECTS, messages
from .dialects.interface import Dialect, Fields

_HEADER_NAME = regex(r"[-!#$%&'*+.^_`|~0-9A-Za-z]+")
_HEADER_VALUE = regex(r"[\t -~]*")
_FRAMING_HEADERS = {"content-length", "transfer-encoding"}
_KEY_HEADERS = {"authorization", "proxy-authorization", "api-key", "x-api-key", "x-goog-api-key"}
_KEY_IN_QUERY = regex(r"(?:^|&)(?:(?:api[-_]?)?key|(?:access_)?token)=", re.IGNORECASE)
_VARIABLE_NAME = regex(r"[A-Z_][A-Z0-9_]*|\w{1,19}")
_OWN_FIELDS = {"messages", "model", "stream", "n", "max_tokens", "max_completion_tokens"}
_PROMPT_FIELDS = {"messages": "system", "responses": "input"}


@frozen
class Proxy:
    url: Url
    headers: dict[str, str] = field(repr=False)
    secrets: tuple[str, ...] = field(repr=False)


@frozen
class Endpoint:
    """`fields` is the part of the body that is the same in every request."""

    base: Url
    dialect: Dialect
    fields: Fields
    cap_field: str
    proxy: Proxy | None
    tls: ssl.SSLContext | None
    headers: dict[str, str] = field(repr=False)
    secrets: tuple[str, ...] = field(repr=False)

    @property
    def place(self) -> str:
        proxy = f" through the proxy {self.proxy.url.netloc}" if self.proxy else ""
        return f"{self.base.netloc}{proxy}"

    def target(self, route: str) -> str:
        """What a request line holds for this route, which may have a query of its own."""
        path, _, query = route.partition("?")
        query = "&".join(filter(None, [self.base.query, query])) or None
        url = self.base._replace(path=f"{self.base.path}{path}", query=query)
        return url.url if self.proxy and url.scheme == "http" else url.request_uri


def resolve(model: Model, environ: Mapping[str, str]) -> Endpoint:
    """Raises InputError with the key at fault and its mend, and never with a secret."""
    url, dialect = _base_url(model), DIALECTS[model.api]
    secret_headers = _secret_headers(model, url, environ)
    headers = {
        "content-type": "application/json",
        "accept": "application/json",
        "user-agent": "xmodel-harness",
        **({"anthropic-version": messages.VERSION} if model.api == "messages" else {}),
        **_plain_headers(model),
        **secret_headers,
    }
    proxy = _proxy(url, environ)
    if model.ca_file and not Path(model.ca_file).expanduser().is_file():
        raise InputError(f"ca_file: {model.ca_file} is not a file. Name a PEM file.")
    is_encrypted = "https" in (url.scheme, proxy and proxy.url.scheme)
    tls = _tls(model.ca_file, environ) if is_encrypted else None
    secrets = (*secret_headers.values(), *(proxy.secrets if proxy else ()))
    fields = _fields(model, dialect)
    return Endpoint(url, dialect, fields, dialect.cap_field(model), proxy, tls, headers, secrets)


def _parse(text: str) -> Url:
    """An empty Url if it is malformed: the parser's own error would quote any password."""
    try:
        return parse_url(text.strip())
    except ValueError:
        return Url()


def _base_url(model: Model) -> Url:
    """The address that the routes follow."""
    url = _parse(model.base_url)
    if url.auth or _KEY_IN_QUERY.search(url.query or ""):
        raise InputError(
            "base_url: holds credentials, which the log would keep. "
            "Put them in a variable, and name it in api_key_env or headers_env."
        )
    if url.scheme not in ("http", "https") or not url.host:
        raise InputError("base_url: not an HTTP URL. Write it as in https://host/v1.")
    path = (url.path or "").rstrip("/")
    for api, dialect in DIALECTS.items():
        if path.endswith(dialect.route):
            if api != model.api:
                raise InputError(
                    f'base_url: ends in {dialect.route}, though api = "{model.api}". '
                    f'Set api = "{api}", or remove that ending.'
                )
            return url._replace(path=path.removesuffix(dialect.route), fragment=None)
    if model.api == "messages":  # Anthropic's own clients take an address without the /v1.
        path = path.removesuffix("/v1") + "/v1"
    return url._replace(path=path, fragment=None)


def _fields(model: Model, dialect: Dialect) -> Fields:
    own = {*_OWN_FIELDS, dialect.cap_field(model), _PROMPT_FIELDS.get(model.api)}
    if taken := sorted(name for name in model.body if name in own):
        raise InputError(
            f"body: the harness decides `{taken[0]}`, so remove it. "
            "The keys id, stream and max_tokens set the model, streaming and the output cap."
        )
    sampling = {} if model.temperature == "omit" else {"temperature": model.temperature}
    return {"model": model.id, **dialect.fields(model), **sampling, **model.body}


def _header_name(key: str, name: str) -> str:
    if not _HEADER_NAME.fullmatch(name):
        raise InputError(f"{key}: a header's name holds only letters, digits and signs such as -.")
    if name.lower() in _FRAMING_HEADERS:
        raise InputError(f"{key}: the harness decides {name}, so remove it.")
    return name.lower()


def _plain_headers(model: Model) -> dict[str, str]:
    headers = {_header_name("headers", name): value for name, value in model.headers.items()}
    for name, value in headers.items():
        if name in _KEY_HEADERS:
            raise InputError(
                f"headers: {name} is a secret, which the log would keep. "
                "Put it in a variable, and name that in headers_env."
            )
        if not _HEADER_VALUE.fullmatch(value):
            raise InputError(f"headers: the value of {name} must be one line of printable ASCII.")
    return headers


def _secret_headers(model: Model, url: Url, environ: Mapping[str, str]) -> dict[str, str]:
    headers: dict[str, str] = {}
    if model.api_key_env is not None:
        key = _secret("api_key_env", model.api_key_env, environ)
        if model.api == "messages":
            headers["x-api-key"] = key
        # Other servers of the Messages API may know only a bearer token.
        if model.api != "messages" or url.host != "api.anthropic.com":
            headers["authorization"] = f"Bearer {key}"
    for name, variable in model.headers_env.items():
        headers[_header_name("headers_env", name)] = _secret("headers_env", variable, environ)
    return headers


def _secret(key: str, variable: str, environ: Mapping[str, str]) -> str:
    if variable not in environ and not _VARIABLE_NAME.fullmatch(variable):
        # This may be the secret itself, so it is not quoted.
        raise InputError(f"{key}: no such variable is set. Give a variable's name, not its value.")
    value = environ.get(variable, "").strip()
    if not value:
        raise InputError(f"{key}: {variable} is unset or blank. Export it, or name another.")
    if not _HEADER_VALUE.fullmatch(value):
        raise InputError(
            f"{key}: {variable} holds a line break or another character that a header cannot. "
            "Export it again, as one line of printable ASCII."
        )
    return value


def _proxy(target: Url, environ: Mapping[str, str]) -> Proxy | None:
    own = f"{target.scheme}_proxy"
    names = (own, own.upper(), "all_proxy", "ALL_PROXY")
    variable = next((name for name in names if environ.get(name)), None)
    exempt = (environ.get("no_proxy") or environ.get("NO_PROXY", "")).replace(",", " ").split()
    if variable is None or any(_covers(entry.lower(), target) for entry in exempt):
        return None
    setting = environ[variable]
    url = _parse(setting if "://" in setting else f"http://{setting}")
    if url.scheme not in ("http", "https") or not url.host:
        raise InputError(
            f"{variable}: not the URL of an HTTP proxy. "
            f"Write it as in http://host:3128, or add {target.host} to NO_PROXY."
        )
    if not url.auth:
        return Proxy(url, {}, ())
    user, _, password = url.auth.partition(":")
    token = b64encode(unquote_to_bytes(f"{user}:{password}")).decode()
    headers = {"proxy-authorization": f"Basic {token}"}
    return Proxy(url._replace(auth=None), headers, (token, unquote(password or user)))


def _covers(entry: str, target: Url) -> bool:
    """Whether an entry of NO_PROXY names the target: by domain, address, network or port."""
    host = (target.host or "").strip("[]")
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(entry.strip("[]"), strict=False)
    except ValueError:
        suffix = "." + entry.lstrip("*.")
        return entry == "*" or any(f".{name}".endswith(suffix) for name in (host, target.netloc))


def _tls(ca_file: str | None, environ: Mapping[str, str]) -> ssl.SSLContext:
    key, file = ("ca_file", ca_file) if ca_file else ("SSL_CERT_FILE", environ.get("SSL_CERT_FILE"))
    folder = environ.get("SSL_CERT_DIR") if file and not ca_file else None
    try:
        return ssl.create_default_context(
            cafile=Path(file).expanduser() if file else None, capath=folder or None
        )
    except OSError as error:
        raise InputError(f"{key}: no certificates in {file}. Name a readable PEM file.") from error
