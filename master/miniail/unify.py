"""Types, and making two of them equal."""

from __future__ import annotations

from .errors import CheckError

_MAX_STEPS = 300_000


class Budget:
    """Types and case analysis can grow exponentially; this turns a hang into a diagnostic."""

    def __init__(self) -> None:
        self.steps = 0

    def spend(self, steps: int = 1) -> None:
        self.steps += steps
        if self.steps > _MAX_STEPS:
            raise too_complex()


def too_complex() -> CheckError:
    return CheckError("too-complex", "the types or patterns are too large to check; simplify them")


class Named:
    def __init__(self, name: str, *args: Type) -> None:
        self.name = name
        self.args = args


class Function:
    def __init__(self, params: list[Type], result: Type, *, io: bool = False) -> None:
        self.params = params
        self.result = result
        self.io = io
        self.args = (*params, result)


class Variable:
    """Bound by a `forall` or a data type. Inside its own definition it equals only itself."""

    args: tuple[Type, ...] = ()

    def __init__(self, name: str) -> None:
        self.name = name


class Unknown:
    """A type still to be inferred."""

    args: tuple[Type, ...] = ()

    def __init__(self) -> None:
        self.solution: Type | None = None


Type = Named | Function | Variable | Unknown


class Unifier:
    def __init__(self, budget: Budget) -> None:
        self.budget = budget

    def resolve(self, type_: Type) -> Type:
        self.budget.spend()
        while isinstance(type_, Unknown) and type_.solution is not None:
            type_ = type_.solution
        return type_

    def instantiate(self, signature: Function) -> Function:
        """A copy in which every variable is a fresh unknown."""
        unknowns: dict[str, Unknown] = {}

        def copy_function(type_: Function) -> Function:
            return Function([copy(p) for p in type_.params], copy(type_.result), io=type_.io)

        def copy(type_: Type) -> Type:
            self.budget.spend()
            if isinstance(type_, Variable):
                return unknowns.setdefault(type_.name, Unknown())
            if isinstance(type_, Named):
                return Named(type_.name, *[copy(arg) for arg in type_.args])
            return copy_function(type_) if isinstance(type_, Function) else type_

        return copy_function(signature)

    def unify(self, left: Type, right: Type) -> bool:
        left, right = self.resolve(left), self.resolve(right)
        if left is right:
            return True
        if isinstance(left, Unknown):
            return self.solve(left, right)
        if isinstance(right, Unknown):
            return self.solve(right, left)
        return _head(left) == _head(right) and all(map(self.unify, left.args, right.args))

    def solve(self, unknown: Unknown, solution: Type) -> bool:
        """Refuses a solution that contains the unknown, which would be an infinite type."""
        pending = [solution]
        while pending:
            part = self.resolve(pending.pop())
            if part is unknown:
                return False
            pending += part.args
        unknown.solution = solution
        return True

    def show(self, type_: Type, *, nested: bool = False) -> str:
        type_ = self.resolve(type_)
        if isinstance(type_, Unknown):
            return "_"
        if isinstance(type_, Function):
            params = ", ".join([self.show(param) for param in type_.params])
            result = self.show(type_.result, nested=isinstance(type_.result, Function))
            text = f"({params}) -> {result}" + (" !IO" if type_.io else "")
        else:
            text = " ".join([type_.name, *[self.show(arg, nested=True) for arg in type_.args]])
        return f"({text})" if nested and type_.args else text


def _head(type_: Named | Function | Variable) -> object:
    return type(type_), len(type_.args), type_.io if isinstance(type_, Function) else type_.name
