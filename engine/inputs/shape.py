"""Parsed data as the types of the plan, with faults put in words that its author can act on."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple, TypeVar, overload

from cattrs import (
    AttributeValidationNote,
    BaseValidationError,
    ForbiddenExtraKeysError,
    IterableValidationNote,
)

from ...events.errors import InputError
from .validation import Unfit, noun, strict
from .validation import fields_of as fields_of

T = TypeVar("T")
Document = dict[str, Any]


class Place(NamedTuple):
    """A file, or a flag, and the keys that lead to a value in it."""

    source: str
    keys: tuple[str | int, ...] = ()

    def __truediv__(self, key: str | int) -> "Place":
        return Place(self.source, (*self.keys, key))

    def error(self, problem: str) -> InputError:
        path = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in self.keys)
        return InputError(f"{self.source}: {f'`{path[1:]}` ' if path else ''}{problem}")


@overload
def structure(value: object, kind: type[T], place: Place) -> T: ...
@overload
def structure(value: object, kind: object, place: Place) -> Any: ...
def structure(value: object, kind: Any, place: Place) -> Any:
    """The value as this type, with well-formed text; else an InputError for its first fault."""
    try:
        return strict.structure(value, kind)
    except (BaseValidationError, Unfit) as error:
        raise _explained(error, place) from None


def refuse_unknown(keys: Iterable[str], known: Collection[str], place: Place) -> None:
    for key in keys:
        if key not in known:
            raise _unknown(key, known, place)


def suggestion(name: str, known: Collection[str]) -> str:
    from difflib import get_close_matches

    if nearest := get_close_matches(name, known, n=1, cutoff=0.5):
        return f"Did you mean `{nearest[0]}`?"
    names = list(known)
    return f"Choose from: {', '.join(names[:25])}{', ...' if len(names) > 25 else ''}."


def _unknown(key: str, known: Collection[str], place: Place) -> InputError:
    return (place / key).error(f"is not a known key. {suggestion(key, known)}")


def _explained(error: Exception, place: Place) -> InputError:
    """Follows the notes of cattrs down to one value."""
    for note in getattr(error, "__notes__", ()):
        if isinstance(note, IterableValidationNote):
            place /= note.index
        elif isinstance(note, AttributeValidationNote):
            place /= note.name
            if isinstance(error, KeyError):
                return place.error(f"is missing. Add it, as {noun(note.type)}.")
    if isinstance(error, ForbiddenExtraKeysError):
        return _unknown(min(error.extra_fields), fields_of(error.cl), place)
    if isinstance(error, BaseValidationError):
        # A misspelt key comes first, since it explains the key that is missing.
        unknown = (each for each in error.exceptions if isinstance(each, ForbiddenExtraKeysError))
        return _explained(next(unknown, error.exceptions[0]), place)
    return place.error(str(error))
