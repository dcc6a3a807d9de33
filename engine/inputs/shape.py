"""Checking parsed data against the types of the plan, in words that a file's author can act on."""

import math
from collections.abc import Collection, Iterable
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin

import attrs

from ...events.codec import converter, well_formed
from ...events.errors import InputError
from .files import MAX_NESTING

T = TypeVar("T")
Document = dict[str, Any]

_LARGEST = 2**63 - 1
_COMPUTED = {"digest", "spec_digest", "placeholders", "ablation"}
_RANGES: dict[str, tuple[float, float]] = {
    "max_turns": (1, 1000),
    "samples": (1, 100_000),
    "concurrency": (1, 4096),
    "max_tokens": (1, 10**9),
    "timeout": (0.001, 86_400),
    "deadline": (0.001, 86_400),
    "retry_waits": (0, 86_400),
    "requests_per_second": (0.001, 10**6),
    "fault_statuses": (1, 255),
    "output_mb": (1, 1024),
    "memory_mb": (256, 10**7),
    "disk_mb": (1, 10**7),
    "processes": (1, 100_000),
}
_NOUNS: dict[object, str] = {
    str: "text in quotes",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    tuple: "a list",
    list: "a list",
    dict: "a table of keys and values",
    NoneType: "null",
}


@attrs.frozen
class Place:
    """A file, or a flag, and the keys that lead to a value in it."""

    source: str
    keys: tuple[str | int, ...] = ()

    def __truediv__(self, key: str | int) -> "Place":
        return Place(self.source, (*self.keys, key))

    def error(self, problem: str) -> InputError:
        path = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in self.keys)
        return InputError(f"{self.source}: {f'`{path[1:]}` ' if path else ''}{problem}")


def structure(value: object, kind: type[T], place: Place) -> T:
    return converter.structure(checked(value, kind, place), kind)


def checked(value: object, kind: Any, place: Place) -> Any:
    """The value, with well-formed text, if it has this type; else an InputError."""
    if kind is Any:
        return _plain(value, place)
    for option in _options(kind):
        if _fits(value, option):
            return _inside(value, option, place)
    wanted = " or ".join(_noun(o) for o in _options(kind) if o is not NoneType)
    found = _NOUNS.get(type(value), "a date")
    shown = found if isinstance(value, list | dict | None) else repr(value)[:60]
    example = ', such as ["cc", "prog.c"]' if kind == tuple[str, ...] else ""
    raise place.error(f"must be {wanted}{example}, not {shown}.")


def refuse_unknown(keys: Iterable[str], known: Collection[str], place: Place) -> None:
    for key in keys:
        if key not in known:
            raise (place / key).error(f"is not a known key. {suggestion(key, known)}")


def suggestion(name: str, known: Collection[str]) -> str:
    from difflib import get_close_matches

    if nearest := get_close_matches(name, known, n=1, cutoff=0.5):
        return f"Did you mean `{nearest[0]}`?"
    names = list(known)
    return f"Choose from: {', '.join(names[:25])}{', ...' if len(names) > 25 else ''}."


@cache
def fields_of(kind: type) -> "dict[str, attrs.Attribute[Any]]":
    return {name: f for name, f in attrs.fields_dict(kind).items() if name not in _COMPUTED}


@cache
def _options(kind: Any) -> tuple[Any, ...]:
    return get_args(kind) if get_origin(kind) in (Union, UnionType) else (kind,)


@cache
def _container(kind: Any) -> Any:
    return dict if attrs.has(kind) else get_origin(kind) or kind


def _fits(value: object, kind: Any) -> bool:
    container = _container(kind)
    if container is Literal:
        return isinstance(value, str) and value in get_args(kind)
    if container is tuple:
        return isinstance(value, list | tuple)
    if kind is int and isinstance(value, float):
        return value.is_integer()  # As in 5e5, or as a data frame writes 1000.
    return type(value) is container or (kind is float and type(value) is int)


def _noun(kind: Any) -> str:
    if _container(kind) is Literal:
        return " or ".join(f'"{word}"' for word in get_args(kind))
    return _NOUNS[_container(kind)]


def _inside(value: Any, kind: Any, place: Place) -> Any:
    if isinstance(value, str):
        return value if value.isascii() else well_formed(value)
    if kind in (int, float):
        return _in_range(value, place)
    if attrs.has(kind):
        return _record(value, kind, place)
    if _container(kind) is tuple:
        return [checked(item, get_args(kind)[0], place / i) for i, item in enumerate(value)]
    if _container(kind) is dict:
        return {well_formed(k): checked(v, get_args(kind)[1], place / k) for k, v in value.items()}
    return value


def _record(table: Document, kind: type, place: Place) -> Document:
    fields = fields_of(kind)
    refuse_unknown(table, fields, place)
    result: Document = {}
    for name, field in fields.items():
        if table.get(name) is not None:  # Exporters write null for what is absent.
            result[name] = checked(table[name], field.type, place / name)
        elif field.default is attrs.NOTHING:
            raise (place / name).error(f"is missing. Add it, as {_noun(field.type)}.")
    return result


def _in_range(number: float, place: Place) -> float:
    name = next((key for key in reversed(place.keys) if isinstance(key, str)), "")
    is_free = "meta" in place.keys or "body" in place.keys
    low, high = (-_LARGEST, _LARGEST) if is_free else _RANGES.get(name, (0, _LARGEST))
    if not low <= number <= high or math.isnan(number):
        raise place.error(f"must be from {low:,} to {high:,}.")
    return number


def _plain(value: object, place: Place) -> Any:
    """Any JSON value."""
    if len(place.keys) > MAX_NESTING:
        raise Place(place.source).error(f"nested deeper than the limit of {MAX_NESTING}.")
    if isinstance(value, dict | list):
        kind = dict[str, Any] if isinstance(value, dict) else tuple[Any, ...]
        return _inside(cast(object, value), kind, place)
    return checked(value, str | int | float | bool | None, place)
