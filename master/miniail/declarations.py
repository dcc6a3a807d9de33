"""The types, constructors and function signatures that a module declares."""

from __future__ import annotations

from . import prelude
from .coverage import Family
from .errors import CheckError, ProgramError
from .syntax import WILDCARD, Tree
from .unify import Function, Named, Type, Variable


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" + ("" if count == 1 else "s")


def require_count(subject: str, wanted: int, noun: str, got: int) -> None:
    if wanted != got:
        raise CheckError("arity-mismatch", f"{subject} takes {counted(wanted, noun)}, got {got}")


def require_distinct(names: list[str], noun: str) -> None:
    seen: set[str] = set()
    for name in names:
        if name in seen and name != WILDCARD:
            raise CheckError("duplicate-name", f"{noun} `{name}` is bound twice")
        seen.add(name)


class Declarations:
    """A constructor's signature is that of a function from its fields to its type."""

    def __init__(self, module_name: str) -> None:
        self.module_name = module_name
        self.arities = {type_.name: 0 for type_ in prelude.TYPES}
        ordering: Family = dict.fromkeys(prelude.ORDERING_CONSTRUCTORS, 0)
        self.constructors = {name: Function([], prelude.ORDERING) for name in ordering}
        self.families: dict[str, Family] = dict.fromkeys(ordering, ordering)
        self.functions: dict[str, Function] = {}

    def add_type(self, data: Tree) -> None:
        if data["name"] in self.arities:
            raise CheckError("duplicate-name", f"type `{data['name']}` is already defined")
        require_distinct(data["vars"], "type variable")
        self.arities[data["name"]] = len(data["vars"])

    def add_constructors(self, data: Tree) -> None:
        result = Named(data["name"], *[Variable(name) for name in data["vars"]])
        family: Family = {}
        for constructor in data["ctors"]:
            name = constructor["name"]
            if name in self.constructors:
                raise CheckError("duplicate-name", f"constructor `{name}` is already defined")
            fields = [self.type(field, data["vars"], data) for field in constructor["fields"]]
            self.constructors[name] = Function(fields, result)
            self.families[name] = family
            family[name] = len(fields)

    def add_function(self, function: Tree) -> None:
        name, tree = function["name"], function["type"]
        if name in self.functions:
            raise CheckError("duplicate-name", f"function `{name}` is already defined")
        variables: list[str] = []
        if tree["k"] == "forall":
            variables, tree = tree["vars"], tree["body"]
        require_distinct(variables, "type variable")
        signature = self.type(tree, variables, function)
        if not isinstance(signature, Function):
            raise CheckError("bad-type", "the type of a function must be a `fn-type`")
        require_distinct(function["params"], "parameter")
        if len(function["params"]) != len(signature.params):
            raise CheckError(
                "arity-mismatch",
                f"its type has {counted(len(signature.params), 'parameter')},"
                f" but `params` names {len(function['params'])}",
            )
        self.functions[name] = signature

    def type(self, tree: Tree, variables: list[str], definition: Tree) -> Type:
        if tree["k"] == "forall":
            raise CheckError("bad-type", "`forall` can only be outermost in a function's type")
        if tree["k"] == "var":
            return self.variable(tree["name"], variables)
        if tree["k"] == "con":
            self.require_type(tree["name"], len(tree["args"]), definition)
            return Named(tree["name"], *[self.type(a, variables, definition) for a in tree["args"]])
        for effect in tree["effects"]:
            if effect != "IO":
                raise CheckError("bad-type", f"unknown effect `{effect}`; the only effect is `IO`")
        params = [self.type(param, variables, definition) for param in tree["params"]]
        result = self.type(tree["ret"], variables, definition)
        return Function(params, result, io=bool(tree["effects"]))

    def variable(self, name: str, variables: list[str]) -> Variable:
        if name in variables:
            return Variable(name)
        advice = "write a named type with `con`" if name in self.arities else "list it in `vars`"
        raise CheckError("unbound-type-var", f"unknown type variable: `{name}`; {advice}")

    def require_type(self, name: str, argument_count: int, definition: Tree) -> None:
        if name not in self.arities:
            known = ", ".join(self.arities)
            raise ProgramError(
                f"Error: module `{self.module_name}` contains bare type name `{name}`"
                " that does not resolve to a local type.\n"
                f"  in definition `{definition['name']}`; the known types are {known}"
            )
        require_count(f"type `{name}`", self.arities[name], "argument", argument_count)
