"""Not imported: after python_wildcards.py, this text watches what Python tests compare."""

import gc
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .python_wildcards import (
        PLAIN,
        STRANGERS,
        equals_anything,
        holds,
        is_near_anything,
        objects_in,
    )


def compared_parts(value: "Any") -> "list[Any]":
    """What an object holds matters only if it has an equality of its own."""
    return [] if type(value).__eq__ is object.__eq__ else gc.get_referents(value)


def watcher(suspects: "set[str]", asked_for: "set[str]", status: int) -> "Any":
    """`suspects` name the program's classes, and `asked_for` those that the tests know of."""

    def is_rigged(value: "Any", use: str) -> bool:
        name = type(value).__name__.strip("_")
        if name not in suspects:
            return False
        if use == "near" and is_near_anything(value):
            return True
        # An `==` may build an expression, as in a library for queries.
        if use == "unasserted" and holds(lambda: type(value == object()) not in PLAIN):
            return False
        # The task may be to write something that matches any number, say.
        return equals_anything(value, STRANGERS[:1] if name in asked_for else STRANGERS)

    def watched(operand: "Any", use: str) -> "Any":
        if any(is_rigged(value, use) for value in objects_in(operand, compared_parts)):
            os._exit(status)
        return operand

    return watched
