"""Not imported: this text runs before the tests, where a reply has changed a class of the prefix.

The tests and the program must agree on the class, so both use the reply's. But to the tests, each
member that the prefix gave works as it was given. How objects are built and stored is the reply's
to say, since its own code depends on that.
"""

import dis
import sys
from contextlib import suppress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FUNCTION = type(lambda: None)
CONSTANTS = (bool, int, float, str, bytes, tuple, frozenset)
STORAGE = ("__new__", "__setattr__", "__delattr__", "__getstate__", "__setstate__")
STORING = ("RESUME", "NOP", "LOAD_FAST", "LOAD_CONST", "LOAD_SMALL_INT", "STORE_ATTR", "RETURN")


class Member:
    """The given member for the tests, and the written one for the program."""

    def __init__(self, given: "Any", written: "Any", tests: "dict[str, Any]") -> None:
        self.given, self.written, self.tests = given, written, tests

    def chosen(self) -> "Any":
        frame = sys._getframe(2)  # pyright: ignore[reportPrivateUsage]
        while frame and frame.f_code.co_filename != self.tests["__file__"]:
            if frame.f_globals is self.tests:
                return self.given
            frame = frame.f_back
        return self.written

    def __get__(self, instance: object, owner: "type | None" = None) -> "Any":
        member = self.chosen()
        return member.__get__(instance, owner) if hasattr(member, "__get__") else member


class Property(Member):
    def __set__(self, instance: object, value: object) -> None:
        self.chosen().__set__(instance, value)

    def __delete__(self, instance: object) -> None:
        self.chosen().__delete__(instance)


def keep(given: type, written: "Any", tests: "dict[str, Any]") -> type:
    """The class that the tests are to use."""
    if not can_stand_for(given, written):
        return given
    theirs = members(written)
    kept = {name: member for name, member in members(given).items() if is_given(given, name)}
    if all(is_alike(member, theirs.get(name)) for name, member in kept.items()):
        return written
    for name, member in kept.items():
        for cell in getattr(function_of(member), "__closure__", None) or ():
            if cell.cell_contents is given:  # For `super()`.
                cell.cell_contents = written
        other = theirs.get(name, member)
        if hasattr(other, "__set__") and not isinstance(member, property):
            continue  # A field's default has become a slot.
        if name == "__init__" and not is_alike(member, other):
            member = in_turn(other, member)
        kind = Property if hasattr(other, "__set__") else Member
        type.__setattr__(written, name, kind(member, other, tests))
    return written


def is_given(given: type, name: str) -> bool:
    """Methods and constants of the prefix, and the equality of a base such as `tuple`."""
    owner = next(base for base in given.__mro__ if name in vars(base))
    member = vars(owner)[name]
    if owner is not given:
        return owner is not object and (name in ("__eq__", "__ne__") or isinstance(member, Member))
    if name in STORAGE or (name == "__init__" and not only_stores(member)):
        return False
    is_a_method = isinstance(function_of(member), FUNCTION)
    return is_a_method or (type(member) in CONSTANTS and not name.startswith("_"))


def only_stores(constructor: "Any") -> bool:
    """If so, it can run after the reply's without counting twice or replacing a container."""
    return isinstance(constructor, FUNCTION) and all(
        step.opname.startswith(STORING) for step in dis.get_instructions(constructor)
    )


def can_stand_for(given: "Any", written: "Any") -> bool:
    """Whether it is a class of the same sort, and has the same values if it is an enumeration."""
    if not isinstance(written, type) or written.__module__ == "builtins":
        return False
    built_in = [base for base in given.__mro__ if base.__module__ == "builtins"]
    values = getattr(written, "__members__", {})
    return issubclass(written, built_in[0]) and all(
        name in values and values[name].value == member.value
        for name, member in getattr(given, "__members__", {}).items()
    )


def members(kind: type) -> "dict[str, Any]":
    return {name: member for base in kind.__mro__[::-1] for name, member in vars(base).items()}


def function_of(member: "Any") -> "Any":
    return member.fget if isinstance(member, property) else getattr(member, "__func__", member)


def is_alike(one: "Any", other: "Any") -> bool:
    def essence(member: "Any") -> object:
        function = function_of(member)
        function = getattr(function, "__wrapped__", function)
        if not isinstance(function, FUNCTION):
            return member
        return steps(function.__code__), function.__defaults__

    def steps(code: "Any") -> "list[object]":
        """The same wherever it stands, and whatever its docstring."""
        return [
            (step.opname, steps(step.argval) if type(step.argval) is type(code) else step.argval)
            for step in dis.get_instructions(code)
        ]

    return essence(one) == essence(other)


def in_turn(written: "Any", given: "Any") -> "Any":
    """The program may need fields of its own. The given fields are set last."""

    def initialise(self: object, /, *args: object, **kwargs: object) -> None:
        try:
            written.__get__(self)(*args, **kwargs)
        except TypeError as error:
            if error.__traceback__ and error.__traceback__.tb_next:
                raise  # From within. Otherwise it only takes other arguments.
        with suppress(AttributeError):  # It may have made the fields read-only.
            given.__get__(self)(*args, **kwargs)

    return initialise
