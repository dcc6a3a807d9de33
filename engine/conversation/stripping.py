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
# What differs from one check of a program to the next would keep `--reuse` from matching.
_RANDOM = (
    (re.compile(r"\bcc\w{6}(?=\.(?:o|s|res)\b)"), "cc"),
    (re.compile(r"-[0-9a-f]{6}(?=\.o\b)"), ""),
    (re.compile(r"(?<=') \(\d+\)(?= panicked| has overflowed)"), ""),
    (re.compile(r"\b0x0*[57f][0-9a-f]{11}\b"), "0x..."),
)


def without_random_parts(diagnostic: str) -> str:
    """Temporary object files, thread numbers and addresses."""
    for pattern, steady in _RANDOM:
        diagnostic = pattern.sub(steady, diagnostic)
    return diagnostic


def strip_locations(diagnostic: str) -> str:
    text = _CAUSE_CHAIN.sub("", diagnostic)
    for location in _LOCATIONS:
        text = location.sub("", text)
    return _SPACES.sub(" ", text.rstrip())
