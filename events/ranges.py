"""What a field accepts in a user's file, declared on its type. A log is read without these checks.

A number with no declared range must not be negative.
"""

from typing import Annotated, NamedTuple


class Range(NamedTuple):
    """As in `Annotated[int, Range(1, 255)]`. Both ends are allowed."""

    low: float
    high: float


Seconds = Annotated[float, Range(0.001, 86_400)]
Wait = Annotated[float, Range(0, 86_400)]
Identifier = Annotated[str, "A whole number is taken as its digits."]
