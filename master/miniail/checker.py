"""The checker of names, types, effects and exhaustiveness. It stops at the first fault.

It sees only the tree, so its diagnostics are the same for both forms.
"""

from __future__ import annotations

from .coverage import Coverage
from .declarations import Declarations, require_count
from .errors import CheckError, ProgramError
from .prelude import BOOL, ORDERING_CONSTRUCTORS, OTHER_SPELLINGS, PRIMITIVES, UNIT, literal_type
from .syntax import WILDCARD, Tree
from .unify import Budget, Function, Type, Unifier, Unknown, too_complex

Scope = dict[str, Type]

_MAIN = Function([], UNIT, io=True)


def check(module: Tree) -> None:
    declarations = Declarations(module["name"])
    checker = _Checker(declarations)
    passes = [
        ("data", declarations.add_type),
        ("data", declarations.add_constructors),
        ("fn", declarations.add_function),
        ("fn", checker.function),
    ]
    for kind, visit in passes:
        for definition in module["defs"]:
            try:
                if definition["kind"] == kind:
                    visit(definition)
            except CheckError as error:
                raise _report(definition["name"], error) from None
            except RecursionError:
                raise _report(definition["name"], too_complex()) from None
    if "main" not in declarations.functions:
        message = "the module does not define `main : () -> Unit !IO`"
        raise _report(module["name"], CheckError("missing-main", message))


def _report(name: str, error: CheckError) -> ProgramError:
    return ProgramError(f"error: [{error.code}] {name}: {error}")


def _suggestion(name: str) -> str:
    for primitive, spellings in OTHER_SPELLINGS.items():
        if name in spellings:
            return f"; did you mean `{primitive}`?"
    return ""


class _Checker:
    """Every method takes the type that is `wanted` and, for diagnostics, `where` it is wanted."""

    def __init__(self, declarations: Declarations) -> None:
        budget = Budget()
        self.declarations = declarations
        self.types = Unifier(budget)
        self.coverage = Coverage(declarations.families, budget)
        self.io_allowed = False

    def function(self, definition: Tree) -> None:
        signature = self.declarations.functions[definition["name"]]
        if definition["name"] == "main":
            self.require(_MAIN, signature, "the type of `main`")
        self.io_allowed = signature.io
        scope: Scope = dict(zip(definition["params"], signature.params, strict=True))
        self.expression(definition["body"], scope, signature.result, "the function's result")

    def require(self, wanted: Type, got: Type, where: str) -> None:
        if not self.types.unify(wanted, got):
            shown = f"expected {self.types.show(wanted)}, got {self.types.show(got)}"
            raise CheckError("type-mismatch", f"type mismatch: {shown}\n  in {where}")

    def infer(self, tree: Tree, scope: Scope, where: str) -> Type:
        type_ = Unknown()
        self.expression(tree, scope, type_, where)
        return self.types.resolve(type_)

    def expression(self, tree: Tree, scope: Scope, wanted: Type, where: str) -> None:
        match tree["t"]:
            case "lit":
                self.require(wanted, literal_type(tree["value"]), where)
            case "var":
                name = tree["name"]
                self.require(wanted, self.variable(name, scope), f"`{name}`, as {where}")
            case "app":
                self.call(tree, scope, wanted, where)
            case "ctor":
                signature = self.constructor(tree)
                self.apply(f"`{tree['name']}`", signature, tree["args"], scope, wanted, where)
            case "let":
                value = self.infer(tree["value"], scope, f"the value of `{tree['name']}`")
                self.expression(tree["body"], scope | {tree["name"]: value}, wanted, where)
            case "if":
                self.expression(tree["cond"], scope, BOOL, "the condition of an `if`")
                self.expression(tree["then"], scope, wanted, where)
                self.expression(tree["else"], scope, wanted, where)
            case "do":
                self.sequence(tree["steps"], scope, wanted, where)
            case _:
                self.match(tree, scope, wanted, where)

    def variable(self, name: str, scope: Scope) -> Type:
        if name == WILDCARD:
            raise CheckError("unbound-var", "`_` discards a value and cannot be read")
        if name in scope:
            return scope[name]
        if name in self.declarations.functions:
            return self.types.instantiate(self.declarations.functions[name])
        if name in PRIMITIVES:
            return PRIMITIVES[name].signature
        self.reject_constructor(name)
        raise CheckError("unbound-var", f"unknown identifier: `{name}`{_suggestion(name)}")

    def reject_constructor(self, name: str) -> None:
        if name in self.declarations.constructors:
            message = f"`{name}` is a constructor, not a variable; write it with `ctor`"
            raise CheckError("bare-ctor", message)
        if (qualified := f"prelude.{name}") in ORDERING_CONSTRUCTORS:
            message = f"`{name}` is not a variable; write the constructor `{qualified}` with `ctor`"
            raise CheckError("bare-ctor", message)

    def constructor(self, tree: Tree) -> Function:
        name = tree["name"]
        if name not in self.declarations.constructors:
            qualified = f"prelude.{name}"
            hint = f"; did you mean `{qualified}`?" if qualified in ORDERING_CONSTRUCTORS else ""
            raise CheckError("unbound-ctor", f"unknown constructor: `{name}`{hint}")
        signature = self.declarations.constructors[name]
        require_count(f"constructor `{name}`", len(signature.params), "field", len(tree["args"]))
        return self.types.instantiate(signature)

    def call(self, tree: Tree, scope: Scope, wanted: Type, where: str) -> None:
        callee = f"`{tree['fn']['name']}`" if tree["fn"]["t"] == "var" else "the called value"
        signature = self.infer(tree["fn"], scope, "the called value")
        if not isinstance(signature, Function):
            shown = self.types.show(signature)
            raise CheckError("not-a-function", f"{callee} has type {shown} and cannot be called")
        require_count(callee, len(signature.params), "argument", len(tree["args"]))
        if signature.io and not self.io_allowed:
            message = f"{callee} has the effect IO; add `IO` to this function's `effects`"
            raise CheckError("undeclared-effect", message)
        self.apply(callee, signature, tree["args"], scope, wanted, where)

    def apply(
        self,
        callee: str,
        signature: Function,
        args: list[Tree],
        scope: Scope,
        wanted: Type,
        where: str,
    ) -> None:
        for index, param in enumerate(signature.params):
            self.expression(args[index], scope, param, f"argument {index + 1} of {callee}")
        self.require(wanted, signature.result, f"the result of {callee}, as {where}")

    def sequence(self, steps: list[Tree], scope: Scope, wanted: Type, where: str) -> None:
        for step in steps[:-1]:
            self.infer(step, scope, "a step of a `do`")
        if steps:
            self.expression(steps[-1], scope, wanted, where)
        else:
            self.require(wanted, UNIT, f"an empty `do`, as {where}")

    def match(self, tree: Tree, scope: Scope, wanted: Type, where: str) -> None:
        subject = self.infer(tree["value"], scope, "the value of a `match`")
        for arm in tree["arms"]:
            bound: Scope = {}
            self.pattern(arm["pattern"], subject, bound)
            self.expression(arm["body"], scope | bound, wanted, where)
        example = self.coverage.unmatched([arm["pattern"] for arm in tree["arms"]])
        if example is not None:
            message = f"a `match` on {self.types.show(subject)} has no arm for `{example}`"
            raise CheckError("non-exhaustive-match", message)

    def pattern(self, tree: Tree, wanted: Type, bound: Scope) -> None:
        if tree["p"] == "lit":
            self.require(wanted, literal_type(tree["value"]), "a literal pattern")
        elif tree["p"] == "ctor":
            signature = self.constructor(tree)
            self.require(wanted, signature.result, f"the pattern `{tree['name']}`")
            for field, field_type in zip(tree["args"], signature.params, strict=True):
                self.pattern(field, field_type, bound)
        elif (name := tree["name"]) != WILDCARD:
            # As a variable, a constructor's name would silently match everything.
            self.reject_constructor(name)
            if name in bound:
                raise CheckError("duplicate-name", f"pattern variable `{name}` is bound twice")
            bound[name] = wanted
