"""What every module can use without defining it."""

from __future__ import annotations

from .syntax import Literal
from .unify import Function, Named, Type

INT, BOOL, UNIT = Named("Int"), Named("Bool"), Named("Unit")
ORDERING = Named("prelude.Ordering")
TYPES = (INT, BOOL, UNIT, ORDERING)
ORDERING_CONSTRUCTORS = ("prelude.LT", "prelude.EQ", "prelude.GT")


class Primitive:
    """`c_template` is a C expression over the evaluated arguments and runtime.c."""

    def __init__(
        self, params: list[Type], result: Type, c_template: str, *, io: bool = False
    ) -> None:
        self.signature = Function(params, result, io=io)
        self.c_template = c_template


PRIMITIVES = {
    "+": Primitive([INT, INT], INT, "{0} + {1}"),
    "-": Primitive([INT, INT], INT, "{0} - {1}"),
    "*": Primitive([INT, INT], INT, "{0} * {1}"),
    "/": Primitive([INT, INT], INT, "int_quotient({0}, {1})"),
    "%": Primitive([INT, INT], INT, "int_remainder({0}, {1})"),
    "eq": Primitive([INT, INT], BOOL, "{0} == {1}"),
    "ne": Primitive([INT, INT], BOOL, "{0} != {1}"),
    "lt": Primitive([INT, INT], BOOL, "{0} < {1}"),
    "le": Primitive([INT, INT], BOOL, "{0} <= {1}"),
    "gt": Primitive([INT, INT], BOOL, "{0} > {1}"),
    "ge": Primitive([INT, INT], BOOL, "{0} >= {1}"),
    "compare": Primitive([INT, INT], ORDERING, "(V)&fieldless[({0} >= {1}) + ({0} > {1})]"),
    "and": Primitive([BOOL, BOOL], BOOL, "{0} && {1}"),
    "or": Primitive([BOOL, BOOL], BOOL, "{0} || {1}"),
    "not": Primitive([BOOL], BOOL, "!{0}"),
    "io/print_int": Primitive([INT], UNIT, "print_int({0})", io=True),
    "io/read_int": Primitive([], INT, "read_int()", io=True),
    "io/at_end": Primitive([], BOOL, "at_end()", io=True),
}

# What other languages call a primitive. These only earn a hint: the language has one name for each.
OTHER_SPELLINGS = {
    "+": ("add",),
    "-": ("sub",),
    "*": ("mul",),
    "/": ("div", "quot", "//"),
    "%": ("mod", "rem"),
    "eq": ("==", "=", "==="),
    "ne": ("!=", "/=", "<>", "!==", "neq"),
    "lt": ("<",),
    "le": ("<=", "lte"),
    "gt": (">",),
    "ge": (">=", "gte"),
    "and": ("&&", "&"),
    "or": ("||", "|"),
    "not": ("!",),
}


def literal_type(value: Literal) -> Named:
    if value is None:
        return UNIT
    return BOOL if isinstance(value, bool) else INT
