"""Removing locations from diagnostics, since each form of a language locates errors its own way."""

import re

_CAUSE_CHAIN = re.compile(r"^Caused by:.*", re.MULTILINE | re.DOTALL)
_LOCATIONS = (
    re.compile(r"^[^\s:]+:\d+:\d+: ?", re.MULTILINE),
    # The same as other tools write them: `--> a.rs:3:5`, `a.sh: 3:`, `a.js:3`, and a gutter, `3 |`.
    re.compile(r"^ *--> \S+:\d+:\d+\n?|^[^\s:]+\.\w+: ?\d+(?:: ?|$)|^ *\d+(?= \|)", re.MULTILINE),
    re.compile(r"(?<=[A-Za-z]):\d+:\d+(?=[):]|$)", re.MULTILINE),
    re.compile(r"\$\.[A-Za-z0-9._\[\]]+"),
    re.compile(r"\b(?:at byte \d+|at \d+:\d+|line \d+|column \d+)\b"),
)
_SPACES = re.compile(r" {2,}")


def strip_locations(diagnostic: str) -> str:
    text = _CAUSE_CHAIN.sub("", diagnostic)
    for location in _LOCATIONS:
        text = location.sub("", text)
    return _SPACES.sub(" ", text.rstrip())
