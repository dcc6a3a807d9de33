"""Looks into JSON that a server sent. No field can be trusted to exist, or to have its type."""

import json

import orjson

_LARGEST_NUMBER = 10**9


def parse(body: bytes | bytearray) -> object:
    """The JSON value, or else the text. Raises RecursionError if it nests too deeply."""
    try:
        return orjson.loads(body)
    except ValueError:
        text = body.decode("utf-8-sig", "replace")
    try:
        return json.loads(text)  # Slower, but takes the lone surrogates and NaN of real replies.
    except ValueError:
        return text


def at(value: object, *path: str | int) -> object:
    for step in path:
        if value is None:
            break
        if isinstance(step, int):
            found = items(value)
            value = found[step] if step < len(found) else None
        else:
            value = table(value).get(step)
    return value


def table(value: object) -> dict[str, object]:
    return value if isinstance(value, dict) else {}  # pyright: ignore[reportUnknownVariableType]


def items(value: object) -> list[object]:
    return value if isinstance(value, list) else []  # pyright: ignore[reportUnknownVariableType]


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def text(value: object) -> str:
    """A string, or the text parts of a list."""
    return string(value) or "".join(
        string(part) or string(at(part, "text"))
        for part in items(value)
        if at(part, "type") in (None, "text", "output_text")
    )


def joined(parts: object, key: str) -> str:
    """The text that a list's parts hold under this key."""
    return "".join(text(at(part, key)) for part in items(parts))


def number(value: object) -> float | None:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return float(value) if 0 <= value <= _LARGEST_NUMBER else None


def count(value: object) -> int:
    return int(number(value) or 0) if value else 0
