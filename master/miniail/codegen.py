"""From a checked module to C.

Every value is one 64-bit word, so polymorphism needs no code. Each step gets its own statement,
which fixes the order of evaluation, and control flow is by `goto`, so the C never nests.
Names are numbered: nothing that a program spells reaches the C.
"""

from __future__ import annotations

import os

from .prelude import ORDERING_CONSTRUCTORS, PRIMITIVES
from .syntax import Literal, Tree

Scope = dict[str, str]


def to_c(module: Tree) -> str:
    with open(os.path.join(os.path.dirname(__file__), "runtime.c"), encoding="utf-8") as runtime:
        return runtime.read() + _Generator(module).translate()


def _constant(value: Literal) -> str:
    # Through unsigned, as C has no literal for the least integer.
    return f"(V){(value or 0) % 2**64}ULL"


def _prototype(symbol: str, params: list[str]) -> str:
    return f"static V {symbol}({', '.join(f'V {param}' for param in params) or 'void'})"


class _Generator:
    def __init__(self, module: Tree) -> None:
        self.functions = [d for d in module["defs"] if d["kind"] == "fn"]
        self.symbols = {d["name"]: f"f{index}" for index, d in enumerate(self.functions)}
        self.tags = {name: tag for tag, name in enumerate(ORDERING_CONSTRUCTORS)}
        for definition in module["defs"]:
            for tag, constructor in enumerate(definition.get("ctors", ())):
                self.tags[constructor["name"]] = tag
        self.declarations: list[str] = []
        self.lines: list[str] = []
        self.wrappers: dict[str, str] = {}
        self.name_count = 0
        self.current_function = ""
        self.params: list[str] = []

    def translate(self) -> str:
        for function in self.functions:
            self.function(function)
        tags = ", ".join(str(tag) for tag in range(max(self.tags.values()) + 1))
        fieldless = f"static const V fieldless[] = {{{tags}}};"
        entry = f"static void program(void) {{ {self.symbols['main']}(); }}\n"
        return "\n".join([fieldless, *self.declarations, *self.lines, entry])

    def fresh(self, prefix: str) -> str:
        self.name_count += 1
        return f"{prefix}{self.name_count}"

    def emit(self, line: str) -> None:
        self.lines.append(line)

    def store(self, value: str) -> str:
        variable = self.fresh("v")
        self.emit(f"V {variable} = {value};")
        return variable

    def function(self, definition: Tree) -> None:
        self.current_function = definition["name"]
        self.params = [self.fresh("v") for _ in definition["params"]]
        prototype = _prototype(self.symbols[definition["name"]], self.params)
        self.declarations.append(prototype + ";")
        self.emit(prototype + " { CHECK_STACK(); again:;")
        scope: Scope = dict(zip(definition["params"], self.params, strict=True))
        self.emit(f"return {self.value(definition['body'], scope, tail=True)}; }}")

    def value(self, tree: Tree, scope: Scope, *, tail: bool = False) -> str:
        """Emit the statements that evaluate `tree`; the C expression returned has no effects."""
        match tree["t"]:
            case "lit":
                return _constant(tree["value"])
            case "var":
                return scope.get(tree["name"]) or f"(V){self.function_symbol(tree['name'])}"
            case "app":
                return self.call(tree, scope, tail)
            case "ctor":
                return self.construct(tree, scope)
            case "let":
                inner = scope | {tree["name"]: self.value(tree["value"], scope)}
                return self.value(tree["body"], inner, tail=tail)
            case "if":
                return self.choose(tree["cond"], tree["then"], tree["else"], scope, tail)
            case "do":
                steps = tree["steps"]
                for step in steps[:-1]:
                    self.value(step, scope)
                return self.value(steps[-1], scope, tail=tail) if steps else _constant(None)
            case _:
                return self.match(tree, scope, tail)

    def function_symbol(self, name: str) -> str:
        """A primitive becomes a C function only when it is used as a value."""
        if name in self.symbols:
            return self.symbols[name]
        if name not in self.wrappers:
            primitive = PRIMITIVES[name]
            params = [self.fresh("v") for _ in primitive.signature.params]
            self.wrappers[name] = self.fresh("primitive")
            body = f" {{ return {primitive.c_template.format(*params)}; }}"
            self.declarations.append(_prototype(self.wrappers[name], params) + body)
        return self.wrappers[name]

    def call(self, tree: Tree, scope: Scope, tail: bool) -> str:
        callee = tree["fn"]
        if callee["t"] != "var" or callee["name"] in scope:
            pointer = self.value(callee, scope)
            args = [self.value(arg, scope) for arg in tree["args"]]
            params = ", ".join("V" for _ in args) or "void"
            return self.store(f"((V (*)({params})){pointer})({', '.join(args)})")
        name = callee["name"]
        if name not in self.symbols:
            return self.primitive(name, tree["args"], scope, tail)
        args = [self.value(arg, scope) for arg in tree["args"]]
        if tail and name == self.current_function:
            return self.loop(args)
        return self.store(f"{self.symbols[name]}({', '.join(args)})")

    def primitive(self, name: str, args: list[Tree], scope: Scope, tail: bool) -> str:
        if name == "and":
            return self.choose(args[0], args[1], {"t": "lit", "value": False}, scope, tail)
        if name == "or":
            return self.choose(args[0], {"t": "lit", "value": True}, args[1], scope, tail)
        return self.store(PRIMITIVES[name].c_template.format(*[self.value(a, scope) for a in args]))

    def loop(self, args: list[str]) -> str:
        # Copied first, as an argument may read a parameter that is about to change.
        copies = [self.store(arg) for arg in args]
        for param, copy in zip(self.params, copies, strict=True):
            self.emit(f"{param} = {copy};")
        self.emit("goto again;")
        return _constant(None)

    def construct(self, tree: Tree, scope: Scope) -> str:
        """A data value points at its tag, which its fields follow."""
        tag = self.tags[tree["name"]]
        if not tree["args"]:
            return f"(V)&fieldless[{tag}]"
        words = [str(tag), *[self.value(arg, scope) for arg in tree["args"]]]
        cell = self.store(f"allocate({len(words)})")
        for index, word in enumerate(words):
            self.emit(f"WORD({cell}, {index}) = {word};")
        return cell

    def choose(self, condition: Tree, then: Tree, otherwise: Tree, scope: Scope, tail: bool) -> str:
        result, skip, done = self.store("0"), self.fresh("skip"), self.fresh("done")
        self.emit(f"if (!{self.value(condition, scope)}) goto {skip};")
        self.emit(f"{result} = {self.value(then, scope, tail=tail)}; goto {done}; {skip}:;")
        self.emit(f"{result} = {self.value(otherwise, scope, tail=tail)}; {done}:;")
        return result

    def match(self, tree: Tree, scope: Scope, tail: bool) -> str:
        subject = self.value(tree["value"], scope)
        result, done = self.store("0"), self.fresh("done")
        for arm in tree["arms"]:
            skip, inner = self.fresh("skip"), dict(scope)
            self.test(arm["pattern"], subject, inner, skip)
            body = self.value(arm["body"], inner, tail=tail)
            self.emit(f"{result} = {body}; goto {done}; {skip}:;")
        self.emit(f"{done}:;")
        return result

    def test(self, pattern: Tree, subject: str, scope: Scope, skip: str) -> None:
        """Jump to `skip` unless the pattern matches, and add its variables to `scope`."""
        if pattern["p"] == "var":
            scope[pattern["name"]] = subject
        elif pattern["p"] == "lit":
            self.emit(f"if ({subject} != {_constant(pattern['value'])}) goto {skip};")
        else:
            cell = self.store(subject)
            self.emit(f"if (WORD({cell}, 0) != {self.tags[pattern['name']]}) goto {skip};")
            for index, field in enumerate(pattern["args"], 1):
                self.test(field, f"WORD({cell}, {index})", scope, skip)
