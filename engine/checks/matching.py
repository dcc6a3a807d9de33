"""Comparing a program's output with the expected one."""

import re
from typing import Literal

Rule = Literal["exact", "trim", "tokens"]

_NUMBER = re.compile(rb"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d{1,4})?")


def matches(output: bytes, expected: bytes, rule: Rule, tolerance: float = 0) -> bool:
    if output == expected:
        return True
    if rule == "trim":
        return _trimmed(output) == _trimmed(expected)
    if rule == "tokens":
        wanted = expected.split()
        words = output.split(maxsplit=len(wanted))
        return len(words) == len(wanted) and all(
            word == other or _is_close(word, other, tolerance)
            for word, other in zip(words, wanted, strict=True)
        )
    return False


def _trimmed(output: bytes) -> bytes:
    """Without white space at line ends and at the end."""
    return b"\n".join(line.rstrip() for line in output.rstrip().split(b"\n"))


def _is_close(word: bytes, expected: bytes, tolerance: float) -> bool:
    """Within the tolerance, or that share of an expected fraction. With none, `007` is not `7`."""
    if not (tolerance and _NUMBER.fullmatch(word) and _NUMBER.fullmatch(expected)):
        return False
    from decimal import Decimal, Overflow  # A float would round long numbers.

    number, wanted = Decimal(word.decode()), Decimal(expected.decode())
    is_whole = expected.lstrip(b"+-").isdigit()  # A large count that is off by one is wrong.
    try:
        scale = 1 if is_whole else max(1, abs(wanted))
        return abs(number - wanted) <= Decimal(str(tolerance)) * scale
    except Overflow:
        return False
