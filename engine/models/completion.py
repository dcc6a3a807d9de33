"""Reads the body of a reply, in any provider's dialect. No field can be trusted to have a type."""

import json
import math
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple, cast

from ...events.model import BYTES_PER_TOKEN, Usage

_LARGEST_NUMBER = 10**9
_ERROR_DEPTH = 6
_ERROR_WIDTH = 20
_ERROR_LENGTH = 8192
# These quote the request, whose words must not be taken for the server's.
_ECHOES = {"input", "flagged_input", "failed_generation", "choices", "usage"}


class Completion(NamedTuple):
    content: str
    reasoning: str
    refusal: str
    finish_reason: str | None


class Complaint(NamedTuple):
    """An error as the table matches it (`key=value` pairs), and as a person reads it."""

    status: int
    wording: str
    message: str


def parse(body: bytearray) -> object:
    """The JSON value, or else the text. Raises RecursionError if it nests too deeply."""
    text = body.decode("utf-8-sig", "replace")
    try:
        # Not orjson, which refuses the lone surrogates and NaN that real replies hold.
        return json.loads(text)
    except ValueError:
        return text


def complaint_in(document: object, status: int) -> Complaint | None:
    """The error that a reply reports, whatever its status."""
    document = _at(document, 0) or document
    error = _at(document, "error") or _at(document, "choices", 0, "error")
    is_ok = 200 <= status < 300
    if is_ok and not error:
        is_flat_error = any(_at(document, key) for key in ("messages", "message", "detail"))
        if _at(document, "choices") or not is_flat_error:
            return None
    if not isinstance(error, dict):
        error = document if _at(document, "choices") is None else error
    error = cast(object, error)
    if is_ok:
        code = str(_at(error, "code") or _at(error, "httpStatus"))
        status = int(code) if len(code) == 3 and code.isdecimal() and "300" <= code < "600" else 502
    leaves = sorted(_leaves("", error, _ERROR_DEPTH), key=lambda leaf: leaf[0] != "message")
    wording = " ".join(f"{key}={value}" for key, value in leaves)
    message = "; ".join(dict.fromkeys(value for _, value in leaves if isinstance(value, str)))
    return Complaint(status, wording[:_ERROR_LENGTH].lower(), message)


def completion_in(document: object) -> Completion | None:
    """None where the reply has no choice that can be read."""
    choice = _at(document, "choices", 0)
    message = _at(choice, "message")
    content = _at(message, "content")
    finish_reason = _string(_at(choice, "finish_reason")) or None
    if not isinstance(message, dict) and finish_reason is None:
        return None
    message = cast(object, message)
    if content is not None and not isinstance(content, str | list):
        return None
    content = cast(object, content)
    reasoning = _text(_at(message, "reasoning_content")) or _text(_at(message, "reasoning"))
    return Completion(
        content=_text(content),
        reasoning=reasoning or "".join(_text(_at(part, "thinking")) for part in _list(content)),
        refusal=_string(_at(message, "refusal"))
        or "".join(_string(_at(part, "refusal")) for part in _list(content)),
        finish_reason=finish_reason,
    )


def reported_usage(document: object) -> Usage:
    """What the reply says that it used, with 0 for whatever it leaves out."""
    usage = _at(document, "usage")
    completion = _count(_at(usage, "completion_tokens"))
    total = _count(_at(usage, "total_tokens"))
    prompt = _count(_at(usage, "prompt_tokens")) or (completion and max(total - completion, 0))
    if prompt:
        completion = max(completion, total - prompt)
    cached = (
        _count(_at(usage, "prompt_tokens_details", "cached_tokens"))
        or _count(_at(usage, "prompt_cache_hit_tokens"))
        or _count(_at(usage, "cached_tokens"))
        or _count(_at(document, "timings", "cache_n"))
    )
    reasoning = _count(_at(usage, "completion_tokens_details", "reasoning_tokens"))
    return Usage(prompt, completion, min(cached, prompt), min(reasoning, completion))


def charged_usage(document: object, completion: Completion, prompt_bytes: int) -> Usage:
    """The reported usage, with estimates in its gaps."""
    usage = reported_usage(document)
    text = completion.content + completion.reasoning
    if usage.prompt_tokens and (usage.completion_tokens or not text):
        return usage
    prompt = usage.prompt_tokens or _tokens_in(prompt_bytes)
    output = usage.completion_tokens or _tokens_in(len(text.encode(errors="replace")))
    total = _count(_at(document, "usage", "total_tokens"))
    if total > 1 and not usage.total:
        output = min(output, total - 1)
        prompt = total - output
    return Usage(prompt, output, usage.cached_tokens, usage.reasoning_tokens, estimated=True)


def reported_cost(document: object) -> float | None:
    return _number(_at(document, "usage", "cost"))


def _tokens_in(size: int) -> int:
    return max(math.ceil(size / BYTES_PER_TOKEN), 1)


def _at(value: object, *path: str | int) -> object:
    for step in path:
        if isinstance(step, int):
            items = _list(value)
            value = items[step] if step < len(items) else None
        elif isinstance(value, dict):
            value = cast("dict[str, object]", value).get(step)
        else:
            return None
    return value


def _list(value: object) -> list[object]:
    return cast("list[object]", value) if isinstance(value, list) else []


def _string(value: object) -> str:
    return value if isinstance(value, str) else ""


def _text(value: object) -> str:
    """A string, or the text parts of a list."""
    return _string(value) or "".join(
        _string(part) or _string(_at(part, "text"))
        for part in _list(value)
        if _at(part, "type") in (None, "text", "output_text")
    )


def _number(value: object) -> float | None:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return float(value) if 0 <= value <= _LARGEST_NUMBER else None


def _count(value: object) -> int:
    return int(_number(value) or 0)


def _leaves(key: str, value: object, depth: int) -> Iterator[tuple[str, object]]:
    if isinstance(value, dict):
        children = cast("dict[str, object]", value).items()
    elif isinstance(value, list):
        children = ((key, item) for item in cast("list[object]", value))
    else:
        if value not in (None, ""):
            yield key, value
        return
    for name, child in islice(children, _ERROR_WIDTH if depth else 0):
        if name not in _ECHOES:
            yield from _leaves(name, child, depth - 1)
