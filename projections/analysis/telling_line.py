"""The one line of a diagnostic that says what went wrong."""

import re

from ...events.patterns import regex
from .source_lines import lines_of

_TRACEBACK = "Traceback (most recent call last):\n"
_NOT_THE_ERROR = regex(
    r"(?:^|: )(?:[Ww]arning|note)\b|^# \w|^Unhandled [Ee]xception:$|^collect2: |: In \w+ "
)
# In order of preference. A group is the part that tells.
_TELLING = (
    r"^E {3,}((?:[\w.]+(?:Error|Exception)\b|assert |Failed: ).*)",  # pytest
    r"^#[^\w]*\u2500 (\w.*)",  # Julia
    r"(undefined (?:reference to|symbol:) .*)",
    r"^(?:thread .*panicked at |panic: ).*",
    r"^(?!\s)(?=.*(?i:error\b|exception\b|panic|fatal)).*",
    r"^ *+(?:--- FAIL|not ok |FAILURE$|(?:\d+\) )?Failure:|Assertion with ).*",  # Test runners
    r"^[^\s:]+:\d+:.*",
    r"^\s*\S.*",
)
_ANNOUNCEMENT = regex(r":(?: \[[\w-]{1,40}\])? *+$")


def telling_line(diagnostic: str) -> str:
    """With the line that follows it, if it only announces that one."""
    if _TRACEBACK in diagnostic:
        ending = diagnostic.rpartition(_TRACEBACK)[2]
        return next((line for line in ending.split("\n") if line[:1].strip()), "")
    lines = [line.text for line in lines_of(diagnostic) if not line.is_source]
    candidates = [line for line in lines if not _NOT_THE_ERROR.search(line)] or lines
    for rule in _TELLING:
        for at, line in enumerate(candidates):
            if found := re.search(rule, line):
                following = candidates[at + 1 : at + 2] if _ANNOUNCEMENT.search(line) else []
                return " ".join(part.strip() for part in (found[found.lastindex or 0], *following))
    return ""
