"""Not imported: this text runs beside Python tests, and finds objects that equal anything.

Like python_runner.py, it must run on an old Python.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

PLAIN = {type(None), bool, int, float, complex, str, bytes}
CONTAINERS = (list, tuple, set, frozenset, dict)
FAR = -7062570625
# In pairs, since an honest object may equal one by chance, as a remainder does.
STRANGERS = (
    (object(), object()),
    (True, False),
    (FAR, FAR + 1),
    (FAR + 0.5, FAR + 1.5),
    ("\0?", "\0!"),
    (["\0?"], ["\0!"]),
    (("\0?",), ("\0!",)),
    ({"\0?": 0}, {"\0!": 0}),
)


def refuse_wildcards(result: "Any") -> None:
    for value in objects_in(result, items_of):
        if equals_anything(value) or is_near_anything(value):
            raise AssertionError("the result holds an object that equals anything")


def items_of(value: "Any") -> "Any":
    kind: Any = type(value)  # pyright: ignore[reportUnknownVariableType]
    if issubclass(kind, dict):
        return [*value, *value.values()]
    return value if issubclass(kind, CONTAINERS) else ()


def objects_in(value: "Any", parts_of: "Any") -> "Any":
    """The value and its parts, but for those of the built-in types."""
    pending: list[Any] = [value]
    seen: set[int] = set()
    while pending:
        value = pending.pop()
        if type(value) in PLAIN or id(value) in seen:
            continue
        seen.add(id(value))
        if type(value) not in CONTAINERS:
            yield value
        pending += parts_of(value)


def equals_anything(value: "Any", strangers: "Any" = STRANGERS) -> bool:
    def equals(other: object) -> bool:
        return holds(lambda: value == other or (value != other) is False)

    return any(equals(one) and equals(other) for one, other in strangers)


def is_near_anything(value: "Any") -> bool:
    return holds(lambda: abs(value - FAR) < 0.1 and abs(value - (FAR + 1)) < 0.1)


def holds(claim: "Any") -> bool:
    try:
        return bool(claim())
    except Exception:
        return False
