"""Regular expressions that are compiled on first use. A run needs few, and each slows its start."""

import re
from typing import Any, cast


class _Uncompiled:
    def __init__(self, source: str, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        value = getattr(re.compile(self._source, self._flags), name)
        setattr(self, name, value)
        return value


def regex(source: str, flags: int = 0) -> re.Pattern[str]:
    """Use it by its own methods, as the functions of `re` do not know it."""
    return cast(re.Pattern[str], _Uncompiled(source, flags))
