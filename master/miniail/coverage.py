"""Whether the patterns of a `match` cover every value, and an example if they do not.

Patterns are rows of a matrix that is split on its first column, constructor by constructor.
They must be well typed already.
"""

from __future__ import annotations

from .syntax import WILDCARD, Tree
from .unify import Budget

Family = dict[str, int]  # the constructors of one type, each with its number of fields
Row = list[Tree]

_ANYTHING: Tree = {"p": "var", "name": WILDCARD}
_LITERAL_FAMILIES: dict[type, Family] = {bool: {"true": 0, "false": 0}, type(None): {"()": 0}}


class Coverage:
    def __init__(self, families: dict[str, Family], budget: Budget) -> None:
        self.families = families
        self.budget = budget

    def unmatched(self, patterns: list[Tree]) -> str | None:
        example = self.unmatched_row([[pattern] for pattern in patterns], 1)
        return example[0] if example else None

    def unmatched_row(self, rows: list[Row], width: int) -> list[str] | None:
        self.budget.spend(1 + len(rows) * width)
        if not rows:
            return [WILDCARD] * width
        if any(all(pattern["p"] == "var" for pattern in row) for row in rows):
            return None
        tested = {_head(row[0]): row[0] for row in rows if row[0]["p"] != "var"}
        family = self.family(next(iter(tested.values()))) if tested else {}
        absent = [name for name in family if name not in tested]
        if family and not absent:
            return self.unmatched_constructor(rows, width, family)
        rest = self.unmatched_row([row[1:] for row in rows if row[0]["p"] == "var"], width - 1)
        if rest is None:
            return None
        return [_show(absent[0], [WILDCARD] * family[absent[0]]) if absent else WILDCARD, *rest]

    def unmatched_constructor(
        self, rows: list[Row], width: int, family: Family
    ) -> list[str] | None:
        for name, arity in family.items():
            opened: list[Row] = [
                first.get("args", [_ANYTHING] * arity) + rest
                for first, *rest in rows
                if first["p"] == "var" or _head(first) == name
            ]
            example = self.unmatched_row(opened, arity + width - 1)
            if example is not None:
                return [_show(name, example[:arity]), *example[arity:]]
        return None

    def family(self, pattern: Tree) -> Family:
        """Empty for Int, which no list of literals covers."""
        if pattern["p"] == "ctor":
            return self.families[pattern["name"]]
        value: object = pattern["value"]
        return _LITERAL_FAMILIES.get(type(value), {})


def _head(pattern: Tree) -> str:
    if pattern["p"] == "ctor":
        return pattern["name"]
    return "()" if pattern["value"] is None else str(pattern["value"]).lower()


def _show(name: str, fields: list[str]) -> str:
    return f"{name}({', '.join(fields)})" if fields else name
