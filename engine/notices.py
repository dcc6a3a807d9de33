"""Diagnostics on stderr. Scores never come from these."""

import sys
from contextlib import suppress
from functools import cache
from typing import Any

from ..projections.render.text import for_terminal


def notice(key: str, message: str, **fields: object) -> None:
    _logger().warning(key, message=message, **fields)


@cache
def _logger() -> Any:
    import structlog  # Slow to import, and most runs have nothing to say.

    return structlog.wrap_logger(_Stderr(), processors=[_render])


class _Stderr:
    """Looks up stderr each time, since a progress display replaces it."""

    def warning(self, line: str) -> None:
        with suppress(OSError):  # A closed terminal is no reason to stop paid work.
            print(line, file=sys.stderr, flush=True)


def _render(_logger: object, _level: str, fields: Any) -> str:
    key, message = fields.pop("event"), fields.pop("message")
    context = "".join(f" {name}={value}" for name, value in fields.items())
    return for_terminal(f"{message} [{key}{context}]")
