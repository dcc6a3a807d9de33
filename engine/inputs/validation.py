"""A strict cattrs converter for users' files.

cattrs walks records, lists and tables, and notes where a fault lies. It would also coerce, making
"5" a number and text a list of letters, so each value first passes through `_strictly`.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, NewType, Union, cast, get_args, get_origin

import attrs
import cattrs
from cattrs import cols
from cattrs.gen import make_dict_structure_fn

from ...events.codec import well_formed
from ...events.cohort import Command
from ...events.ranges import Identifier, Range
from .files import MAX_NESTING

_LARGEST = 2**63 - 1
_COMPUTED = {"digest", "spec_digest", "placeholders", "ablation"}
_Json = NewType("_Json", object)
_JSON_FORMS = str | int | float | bool | list[_Json] | dict[str, _Json] | None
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


class Unfit(ValueError):
    """What is wrong with one value, in words that follow the name of its key."""


class _Option(NamedTuple):
    """One member of a union. `form` is the class of the parsed values that it takes."""

    kind: Any
    form: Any
    range: Range


@cache
def fields_of(kind: type) -> "dict[str, attrs.Attribute[Any]]":
    """The fields that a user's file may give."""
    return {name: f for name, f in attrs.fields_dict(kind).items() if name not in _COMPUTED}


def noun(kind: Any) -> str:
    """What a value of this type is called in a message."""
    words: list[str] = []
    for option in _options(kind):
        if option.form is Literal:
            words += [f'"{word}"' for word in get_args(option.kind)]
        elif option.form is not NoneType:
            words.append(_NOUNS[option.form])
    return " or ".join(words)


def _strictly(value: Any, kind: Any) -> Any:
    if kind is Any:
        _refuse_deep_nesting(value)
    if kind is Identifier and type(value) is int:
        return str(value)
    options = _options(kind)
    for option in options:
        if _fits(value, option):
            break
    else:
        raise _wrong_type(value, kind)
    if isinstance(value, str):
        return well_formed(value)
    if option.form in (int, float):
        if not option.range.low <= value <= option.range.high:
            raise Unfit(f"must be from {option.range.low:,} to {option.range.high:,}.")
        is_a_choice = sum(other.form is not NoneType for other in options) > 1
        return value if is_a_choice else option.form(value)  # As the log will give it back.
    if attrs.has(option.kind):
        return _record(value, option.kind)
    if get_origin(option.kind) in (dict, list, tuple):
        return option.form(_walker(option.kind)(value, option.kind))
    return value


strict = cattrs.BaseConverter(detailed_validation=True)
strict.register_structure_hook_func(lambda _: True, _strictly)
for _scalar in (str, int, float):  # Their built-in hooks would come first.
    strict.register_structure_hook(_scalar, _strictly)


@cache
def _options(kind: Any) -> tuple[_Option, ...]:
    union: Any = _JSON_FORMS if kind in (Any, _Json) else kind
    members = get_args(union) if get_origin(union) in (Union, UnionType) else (union,)
    # Where text would do as well, a number is a label and not an amount.
    usual = Range(-_LARGEST if str in members else 0, _LARGEST)
    options: list[_Option] = []
    for member in members:
        bare, *notes = get_args(member) if get_origin(member) is Annotated else (member,)
        declared = next((note for note in notes if isinstance(note, Range)), usual)
        form = dict if attrs.has(bare) else get_origin(bare) or bare
        options.append(_Option(bare, form, declared))
    return tuple(options)


def _fits(value: object, option: _Option) -> bool:
    if type(value) is option.form:
        return True
    if option.form is Literal:
        return isinstance(value, str) and value in get_args(option.kind)
    if option.form is int:  # As in 5e5, or as a data frame writes 1000.
        return isinstance(value, float) and value.is_integer()
    if option.form is float:
        return type(value) is int
    return option.form in (list, tuple) and isinstance(value, list | tuple)


def _wrong_type(value: object, kind: Any) -> Unfit:
    found = _NOUNS.get(type(value))
    shown = found if isinstance(value, list | dict | None) else repr(value)[:60]
    example = ', such as ["cc", "prog.c"]' if kind == Command else ""
    return Unfit(f"must be {noun(kind)}{example}, not {shown}.")


def _record(table: dict[str, Any], kind: type[Any]) -> Any:
    fields = fields_of(kind)
    # Exporters write null for what is absent.
    given = {key: value for key, value in table.items() if value is not None or key not in fields}
    if given.keys() <= fields.keys():
        # The walker that explains a fault takes a millisecond to generate, so it comes second.
        with suppress(Unfit, TypeError, cattrs.BaseValidationError):
            return strict.structure_attrs_fromdict(given, kind)
    return _walker(kind)(given, kind)


@cache
def _walker(kind: Any) -> Callable[[Any, Any], Any]:
    if attrs.has(kind):
        omitted: dict[str, Any] = dict.fromkeys(_COMPUTED, cattrs.override(omit=True))
        return make_dict_structure_fn(kind, strict, _cattrs_forbid_extra_keys=True, **omitted)
    if get_origin(kind) is dict:
        return cols.mapping_structure_factory(kind, strict)  # pyright: ignore[reportUnknownMemberType]
    return cols.list_structure_factory(kind, strict)


def _refuse_deep_nesting(value: object) -> None:
    level: list[Any] = [value]
    for _ in range(MAX_NESTING + 1):
        tables = [cast(dict[str, Any], each).values() for each in level if isinstance(each, dict)]
        lists = [cast(list[Any], each) for each in level if isinstance(each, list)]
        if not (level := [item for items in (*tables, *lists) for item in items]):
            return
    raise Unfit(f"is nested deeper than the limit of {MAX_NESTING}.")
