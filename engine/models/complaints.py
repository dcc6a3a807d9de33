"""Reads an error, in any provider's shape."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple, cast

from .documents import at

_DEPTH = 6
_WIDTH = 20
_LENGTH = 8192
# These quote the request, whose words must not be taken for the server's.
_ECHOES = {"input", "flagged_input", "failed_generation", "choices", "usage"}
# An error inside a stream or a batch has no status of its own, but only a code or a type.
_STATUSES = {
    "invalid_prompt": 400,
    "content_filter": 400,
    "bio_policy": 400,
    "misalignment_policy_violation": 400,
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "model_not_found": 404,
    "request_too_large": 413,
    "insufficient_quota": 429,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "overloaded_error": 529,
}


class Complaint(NamedTuple):
    """An error as the table of faults matches it (`key=value` pairs), and as a person reads it."""

    status: int
    wording: str
    message: str


def complaint_in(document: object, status: int = 200) -> Complaint | None:
    """The error that a reply reports, whatever its status."""
    document = at(document, 0) or document
    error = at(document, "error") or at(document, "choices", 0, "error")
    is_ok = 200 <= status < 300
    if is_ok and not error:
        has_reply = any(at(document, key) for key in ("choices", "content", "output"))
        if has_reply or not any(at(document, key) for key in ("messages", "message", "detail")):
            return None
    if not isinstance(error, dict):
        error = document if at(document, "choices") is None else error
    error = cast(object, error)
    leaves = sorted(_leaves("", error, _DEPTH), key=lambda leaf: leaf[0] != "message")
    wording = " ".join(f"{key}={value}" for key, value in leaves)
    message = "; ".join(dict.fromkeys(value for _, value in leaves if isinstance(value, str)))
    return Complaint(_status_of(error) if is_ok else status, wording[:_LENGTH].lower(), message)


def _status_of(error: object) -> int:
    code = str(at(error, "code") or at(error, "httpStatus"))
    if len(code) == 3 and code.isdecimal() and "300" <= code < "600":
        return int(code)
    return _STATUSES.get(code) or _STATUSES.get(str(at(error, "type")), 502)


def _leaves(key: str, value: object, depth: int) -> Iterator[tuple[str, object]]:
    if isinstance(value, dict):
        children = cast("dict[str, object]", value).items()
    elif isinstance(value, list):
        children = ((key, item) for item in cast("list[object]", value))
    else:
        if value not in (None, ""):
            yield key, value
        return
    for name, child in islice(children, _WIDTH if depth else 0):
        if name not in _ECHOES:
            yield from _leaves(name, child, depth - 1)
