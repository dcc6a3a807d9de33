"""Events to and from their JSON form."""

import hashlib
from collections.abc import Callable
from functools import cache, lru_cache
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin

import cattrs
import orjson
from attrs import NOTHING, fields

from .cohort import Cohort, Stage
from .model import Model
from .plan import Key, Limits, Settings
from .types import (
    BatchSubmitted,
    CallFailed,
    CallStarted,
    ConversationEnded,
    ConversationReopened,
    Event,
    LookTaken,
    ModelProbed,
    ProgramChecked,
    ReplyReceived,
    RunStarted,
    SettingsChanged,
    SweepStarted,
    SweepStopped,
)

Json = dict[str, Any]

# Spelt out, so that renaming a class cannot strand old logs.
TYPES: dict[str, type[Event]] = {
    "run_started": RunStarted,
    "sweep_started": SweepStarted,
    "settings_changed": SettingsChanged,
    "sweep_stopped": SweepStopped,
    "look_taken": LookTaken,
    "model_probed": ModelProbed,
    "batch_submitted": BatchSubmitted,
    "call_started": CallStarted,
    "reply_received": ReplyReceived,
    "call_failed": CallFailed,
    "program_checked": ProgramChecked,
    "conversation_ended": ConversationEnded,
    "conversation_reopened": ConversationReopened,
}
NAMES = {kind: name for name, kind in TYPES.items()}

# Their defaults may change between releases, so a log spells out every field.
_WRITTEN_IN_FULL = (Settings, Limits, Model, Cohort, Stage)
_KEYS_KEPT = 4096  # The events of a conversation lie close together, and can share its key.

_converter = cattrs.Converter(detailed_validation=False)


def _is_a_choice(kind: Any) -> bool:
    return get_origin(kind) in (Union, UnionType) and len({*get_args(kind)} - {NoneType}) > 1


def _by_shape(union: Any) -> Callable[[Any, Any], Any]:
    """Each union of the log holds plain values, and at most one kind of list and of table."""
    options = {get_origin(option): option for option in get_args(union)}
    shapes = {list: options.get(tuple), tuple: options.get(tuple), dict: options.get(dict)}

    def structure(value: Any, _: Any) -> Any:
        option = shapes.get(value.__class__)
        return value if option is None else _converter.structure(value, option)

    return structure


def _is_optional(kind: Any) -> bool:
    return get_origin(kind) in (Union, UnionType) and not _is_a_choice(kind)


def _unless_none(optional: Any) -> Callable[[Any, Any], Any]:
    (kind,) = {*get_args(optional)} - {NoneType}
    structure = _converter.get_structure_hook(kind)
    return lambda value, _: None if value is None else structure(value, kind)


def _is_a_series(kind: Any) -> bool:
    return get_origin(kind) is tuple and get_args(kind)[-1:] == (...,)


def _item_by_item(series: Any) -> Callable[[Any, Any], Any]:
    kind = get_args(series)[0]
    structure = _converter.get_structure_hook(kind)
    return lambda items, _: tuple([structure(item, kind) for item in items])


_key = lru_cache(_KEYS_KEPT)(Key)
_converter.register_structure_hook(Key, lambda value, _: _key(*value))
_converter.register_structure_hook_factory(_is_a_choice, _by_shape)
# For these two, cattrs would look up the inner hook again for every value.
_converter.register_structure_hook_factory(_is_optional, _unless_none)
_converter.register_structure_hook_factory(_is_a_series, _item_by_item)

_reader_of = cache(_converter.get_structure_hook)


@cache
def _defaults(kind: type[Any]) -> list[tuple[str, object]]:
    """Each field, with the value at which it is left out."""

    def default_of(field: Any) -> object:
        if kind in _WRITTEN_IN_FULL:
            return NOTHING
        return field.default.factory() if hasattr(field.default, "factory") else field.default

    return [(field.name, default_of(field)) for field in fields(kind)]


def _one_level(value: Any) -> Any:
    """For what orjson does not know. The hooks of cattrs would take too long to generate."""
    if isinstance(value, Key):
        return tuple(value)
    pairs = _defaults(value.__class__)
    return {name: each for name, default in pairs if (each := getattr(value, name)) != default}


def to_bytes(value: object, option: int = 0) -> bytes:
    """The JSON of plain values or attrs instances."""
    return orjson.dumps(value, _one_level, option)


def fields_to_write(event: Event) -> Json:
    """For `to_bytes`."""
    return {"type": NAMES[type(event)], **_one_level(event)}


def from_json(record: Json) -> Event:
    kind = TYPES[record["type"]]
    return _reader_of(kind)(record, kind)


def digest(value: object) -> str:
    """A short hash of the content of plain values or attrs instances."""
    return hashlib.sha256(to_bytes(value, orjson.OPT_SORT_KEYS)).hexdigest()[:16]


def well_formed(text: str) -> str:
    """Replace lone surrogates, which JSON can spell but no file or compiler can take."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
