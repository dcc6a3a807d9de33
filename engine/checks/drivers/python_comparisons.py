"""Not imported: this text runs beside watched Python tests, and finds objects that equal anything.

Like python_runner.py, it must run on an old Python.
"""

import gc
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

PLAIN = {type(None), bool, int, float, complex, str, bytes}
FAR = -7062570625
ONE, OTHER = "70625q", "38417z"  # They still differ as letters alone, or as digits alone.
# In pairs, since an honest object may equal one by chance, as a remainder does.
STRANGERS: "dict[type, Any]" = {
    object: (object(), object()),
    bool: (True, False),
    int: (FAR, FAR + 1),
    float: (FAR + 0.5, FAR + 1.5),
    str: (ONE, OTHER),
    list: ([ONE], [OTHER]),
    tuple: ((ONE,), (OTHER,)),
    set: ({ONE}, {OTHER}),
    dict: ({ONE: 0}, {OTHER: 0}),
}


def watcher(suspects: "set[str]", asked_for: "set[str]", status: int) -> "Any":
    """`suspects` name the program's classes, and `asked_for` those that the tests know of."""
    earlier: list[Any] = []

    def is_rigged(value: "Any", use: str, kinds: "set[type]") -> bool:
        """`kinds` are those that it is compared with. An honest equality need not know others."""
        name = type(value).__name__.strip("_")
        if name not in suspects:
            return False
        if use == "near" and is_near_anything(value):
            return True
        # An `==` may build an expression, as in a library for queries.
        if use == "value" and holds(lambda: type(value == object()) not in PLAIN):
            return False
        # The task may be to write something that matches any number, say.
        if name in asked_for or type(value) in kinds:
            kinds = set()
        pairs = [STRANGERS[kind] for kind in STRANGERS if kind in kinds]
        if use == "differs" and any(never_differs(value, *pair) for pair in pairs):
            return True
        return any(equals_both(value, *pair) for pair in (STRANGERS[object], *pairs))

    def watched(operand: "Any", use: str, position: int) -> "Any":
        """`position` is the operand's in its comparison."""
        parts = parts_of(operand)
        if not position:
            earlier.clear()
        for one, other in ((parts, earlier), (earlier, parts)):
            kinds = set(map(type, other))
            if any(is_rigged(value, use, kinds) for value in one):
                os._exit(status)
        earlier[:] = parts
        return operand

    return watched


def parts_of(value: "Any") -> "list[Any]":
    """The value, and all that its equality may compare."""
    pending: list[Any] = [value]
    parts: dict[int, Any] = {}
    while pending:
        value = pending.pop()
        if id(value) not in parts:
            parts[id(value)] = value
            if type(value).__eq__ is not object.__eq__:
                pending += gc.get_referents(value)
    return list(parts.values())


def equals_both(value: "Any", one: object, other: object) -> bool:
    return holds(lambda: value == one and value == other)


def never_differs(value: "Any", one: object, other: object) -> bool:
    return holds(lambda: not (value != one or value != other))


def is_near_anything(value: "Any") -> bool:
    return holds(lambda: abs(value - FAR) < 0.1 and abs(value - (FAR + 1)) < 0.1)


def holds(claim: "Any") -> bool:
    try:
        return bool(claim())
    except Exception:
        return False
