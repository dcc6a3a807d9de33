"""The syntax tree, as one table from which both forms are read and written.

A tree is its JSON document in canonical key order. As an S-expression a node is
`(tag field...)`: a labelled field is wrapped as `(key value)`, and a list has no brackets.
"""

from __future__ import annotations

TYPE_CHECKING = False  # importing `typing` would cost more than checking a program
if TYPE_CHECKING:
    from typing import Any

Tree = dict[str, "Any"]
Literal = int | bool | None

SCHEMA = "ailang/v0"
WILDCARD = "_"


class Field:
    """`sort` is a sort of node, "name", "literal", or "header" for what only JSON spells out."""

    def __init__(self, key: str, sort: str, *, many: bool = False, labelled: bool = False) -> None:
        self.key = key
        self.sort = sort
        self.many = many
        self.labelled = labelled


class Sort:
    """A family of nodes. In JSON `tag_key` tells them apart; a family of one needs none."""

    def __init__(self, noun: str, tag_key: str | None, nodes: dict[str, list[Field]]) -> None:
        self.noun = noun
        self.tag_key = tag_key
        self.nodes = nodes

    def tag_of(self, tree: Tree) -> str:
        return tree[self.tag_key] if self.tag_key else next(iter(self.nodes))

    def build(self, tag: str, values: Tree) -> Tree:
        tagged = {self.tag_key: tag} if self.tag_key else {}
        return tagged | {field.key: values[field.key] for field in self.nodes[tag]}


_NAME = Field("name", "name")
_LITERAL = Field("value", "literal")
_VARS = Field("vars", "name", many=True, labelled=True)

SORTS = {
    "module": Sort("a module", None, {
        "module": [
            Field("schema", "header"),
            _NAME,
            Field("imports", "header"),
            Field("defs", "def", many=True),
        ],
    }),
    "def": Sort("a definition", "kind", {
        "fn": [
            _NAME,
            Field("type", "type", labelled=True),
            Field("params", "name", many=True, labelled=True),
            Field("body", "expr", labelled=True),
        ],
        "data": [_NAME, _VARS, Field("ctors", "decl", many=True)],
    }),
    "decl": Sort("a constructor declaration", None, {
        "ctor": [_NAME, Field("fields", "type", many=True)],
    }),
    "type": Sort("a type", "k", {
        "var": [_NAME],
        "con": [_NAME, Field("args", "type", many=True)],
        "fn-type": [
            Field("params", "type", many=True, labelled=True),
            Field("ret", "type", labelled=True),
            Field("effects", "name", many=True, labelled=True),
        ],
        "forall": [_VARS, Field("body", "type")],
    }),
    "expr": Sort("an expression", "t", {
        "lit": [_LITERAL],
        "var": [_NAME],
        "app": [Field("fn", "expr"), Field("args", "expr", many=True)],
        "ctor": [_NAME, Field("args", "expr", many=True)],
        "let": [_NAME, Field("value", "expr"), Field("body", "expr")],
        "if": [Field("cond", "expr"), Field("then", "expr"), Field("else", "expr")],
        "do": [Field("steps", "expr", many=True)],
        "match": [Field("value", "expr"), Field("arms", "arm", many=True)],
    }),
    "arm": Sort("a match arm", None, {
        "case": [Field("pattern", "pattern"), Field("body", "expr")],
    }),
    "pattern": Sort("a pattern", "p", {
        "lit": [_LITERAL],
        "var": [_NAME],
        "ctor": [_NAME, Field("args", "pattern", many=True)],
    }),
}  # fmt: skip

# An S-expression writes these nodes as their one field, with no parentheses.
BARE_TAGS = ("lit", "var")


def header() -> Tree:
    return {"schema": SCHEMA, "imports": []}


def node_title(sort: str, tag: str) -> str:
    """What diagnostics call a node in either form, such as `fn-def` or `if-expr`."""
    return tag if tag.endswith(sort) else f"{tag}-{sort}"
