"""Python tests, with each operand of an equality handed to python_comparisons.py."""

import ast
import re
import warnings

from ....events.task import Task
from .python import script
from .wildcards import RIGGED

EQUALITY = r"__(?:eq|ne|r?sub)__|\bANY\b|Mock\b"

_ASSERTS_EQUALITY = re.compile(r"assert(?:(?!Not)\w*Equals?|In)")
_EQUALITIES = (ast.Eq, ast.NotEq, ast.In, ast.NotIn)
_CLASS = re.compile(r"""(?:\bclass +|\b(?:type|make_dataclass|new_class)\(\s*["'])(\w*)""")
_WILDCARD = re.compile(r"^class .*(?:\n(?!\w).*)*?__eq__.*:\s*return True", re.MULTILINE)

_Uses = dict[ast.expr, tuple[str, int]]  # Each operand's use, and its position in its comparison.


def watched(test: str, program: str, task: Task) -> str:
    """Tests stay as they are if this Python cannot parse them, or they nest too deep to rewrite."""
    try:
        return _rewritten(test, program, task)
    except (SyntaxError, ValueError, RecursionError):
        return test


def _rewritten(test: str, program: str, task: Task) -> str:
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(test)
    uses = _uses(tree, task)
    if not uses:
        return test
    _Watch(uses).visit(tree)
    start = _after_future_imports(tree)
    tree.body[start:start] = ast.parse(_setup(program, task)).body
    return ast.unparse(tree) + "\n"


class _Watch(ast.NodeTransformer):
    """Turns each operand into `xmodel_watched(operand, use, position)`."""

    def __init__(self, uses: _Uses) -> None:
        self._uses = uses

    def visit(self, node: ast.AST) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node, ast.expr) or isinstance(node, ast.Starred):
            return node
        if node not in self._uses:
            return node
        use, position = self._uses[node]
        arguments = [node, ast.Constant(use), ast.Constant(position)]
        return ast.Call(ast.Name("xmodel_watched"), arguments, [])


def _uses(tree: ast.Module, task: Task) -> _Uses:
    nodes = list(ast.walk(tree))
    conditions = {condition for node in nodes for condition in _conditions(node)}
    helpers = _comparing_functions(task)
    uses: _Uses = {}
    for node in nodes:  # Outer ones come first, and have the say.
        operands, use = _operands(node, node in conditions, helpers)
        for position, operand in enumerate(operands):
            uses.setdefault(operand, (use, position))
    return uses


def _after_future_imports(tree: ast.Module) -> int:
    """The first place for a statement of ours."""
    is_future = [getattr(node, "module", "") == "__future__" for node in tree.body]
    return is_future.index(True) + sum(is_future) if any(is_future) else 0


def _setup(program: str, task: Task) -> str:
    """The statements that define `xmodel_watched`."""
    # A wildcard that the prefix gives is the tests' own.
    tests = "\n".join((task.test, *task.hidden_files.values(), *_WILDCARD.findall(task.prefix)))
    known = set(re.findall(r"\w+", tests))
    defined = _classes(f"{task.prefix}\n{program}") - _classes(tests)
    imported = set(re.findall(r"\w+", " ".join(re.findall(r"import .*|\.\w+", program))))
    suspects = defined | (imported - known)
    asked_for = suspects & (known | _classes(task.prefix) | {task.entry_point})
    source = script("python_comparisons.py")
    watcher = f"watcher({sorted(suspects)}, {sorted(asked_for)}, {RIGGED})"
    return f"exec({source!a}, xmodel := {{}})\nxmodel_watched = eval({watcher!a}, xmodel)"


def _classes(code: str) -> set[str]:
    return {name.strip("_") for name in _CLASS.findall(code)}


def _comparing_functions(task: Task) -> set[str]:
    """Those of the prefix to which the tests may leave a comparison."""
    functions = re.findall(r"^def (\w+)(.*(?:\n(?!\w).*)*)", task.prefix, re.MULTILINE)
    return {name for name, body in functions if re.search("[=!]=", body)} - {task.entry_point}


def _conditions(node: ast.AST) -> list[ast.expr]:
    """Its parts of which only the truth matters."""
    match node:
        case ast.Assert(test) | ast.If(test) | ast.Call(ast.Attribute(_, "assertTrue"), [test, *_]):
            return [test]
        case ast.BoolOp(_, values):
            return values
        case _:
            return []


def _operands(node: ast.AST, is_a_condition: bool, helpers: set[str]) -> tuple[list[ast.expr], str]:
    """What the node compares, and the use that python_comparisons.py is told of.

    condition: an equality of which only the truth matters.
    value: an equality whose result may be anything, such as a query.
    differs: the `!=` of an `if`.
    near: a difference that has to be small.
    """
    match node:
        case ast.If(ast.Compare(left, [ast.NotEq()], [right])):
            return [left, right], "differs"
        case ast.Compare(left, [operator, *_], others) if isinstance(operator, _EQUALITIES):
            return [left, *others], "condition" if is_a_condition else "value"
        case ast.Call(ast.Name(name), arguments) if name in helpers:
            return arguments, "value"
        case ast.Call(ast.Name("abs"), [ast.BinOp(left, ast.Sub(), right)]):
            return [left, right], "near"
        case ast.Call(ast.Attribute(_, name), arguments, _) if _ASSERTS_EQUALITY.fullmatch(name):
            return arguments[:2], "near" if "Almost" in name else "condition"
        case _:
            return [], ""
