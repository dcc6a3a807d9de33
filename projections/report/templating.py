"""The one way from data to HTML and SVG: templates that escape whatever they are given."""

import base64
import hashlib
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from ..render.layout import counted, percent, whole
from ..render.text import for_terminal

_HERE = Path(__file__).parent


class Asset(NamedTuple):
    """A style sheet or script of our own, with the hash by which the page's policy admits it."""

    text: Markup
    hash: str


def _asset(name: str) -> Asset:
    text = (_HERE / "assets" / name).read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
    return Asset(Markup(text), f"sha256-{digest}")


def _spelt_out(value: object) -> object:
    """Escaping alone would let control and bidirectional characters through."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return for_terminal(value)
    return value


def _inert(json: bytes) -> Markup:
    """JSON that cannot close its script element."""
    return Markup(json.replace(b"<", rb"\u003c").decode())


def _link(**view: object) -> str:
    """The address of a view of the conversations, as address.js reads it."""
    return "#" + urlencode(view, safe="/")


TEMPLATES = Environment(
    loader=FileSystemLoader(_HERE / "templates"),
    autoescape=True,
    finalize=_spelt_out,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_FILTERS: dict[str, Any] = {"counted": counted, "percent": percent, "whole": whole, "inert": _inert}
_GLOBALS: dict[str, Any] = {"asset": _asset, "link": _link}
TEMPLATES.filters.update(_FILTERS)
TEMPLATES.globals.update(_GLOBALS)
