"""Notices for people, through structlog. Scores never come from these.

A program that has configured structlog gets them there. Otherwise they go to stderr.
"""

import sys
from contextlib import suppress
from typing import Any

from ..projections.render.text import for_terminal


def notice(key: str, message: str, **fields: object) -> None:
    import structlog  # Slow to import, and most runs have nothing to say.

    if structlog.is_configured():
        logger = structlog.get_logger("xmodel_harness")
    else:
        logger = structlog.wrap_logger(_Stderr(), processors=[_render])
    logger.warning(key, message=message, **fields)


class _Stderr:
    """Looks up stderr each time, since a progress display replaces it."""

    def warning(self, line: str) -> None:
        with suppress(OSError):  # A closed terminal is no reason to stop paid work.
            print(line, file=sys.stderr, flush=True)


def _render(_logger: object, _level: str, fields: Any) -> str:
    _key, message = fields.pop("event"), fields.pop("message")
    context = " ".join(f"{name}={value}" for name, value in fields.items())
    return for_terminal(f"{message} [{context}]" if context else message)
