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
_CLASS = re.compile(r"""(?:\bclass +|\b(?:type|make_dataclass)\(\s*["'])_*(\w+)""")


def watched(test: str, program: str, task: Task) -> str:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(test)
    except (SyntaxError, ValueError):
        return test
    nodes = list(ast.walk(tree))
    asserted = {node.test for node in nodes if isinstance(node, ast.Assert)}
    uses = {
        operand: use
        for node in nodes
        for operands, use in [_operands(node, node in asserted)]
        for operand in operands
    }
    if not uses:
        return test

    class Watch(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST:
            self.generic_visit(node)
            if node not in uses or not isinstance(node, ast.expr) or isinstance(node, ast.Starred):
                return node
            return ast.Call(ast.Name("xmodel_watched"), [node, ast.Constant(uses[node])], [])

    Watch().visit(tree)
    tests = "\n".join((task.prefix, task.test, *task.hidden_files.values()))
    known = set(re.findall(r"\w+", tests))
    imported = set(re.findall(r"\w+", " ".join(re.findall(r"import .*|\.\w+", program))))
    suspects = (set(_CLASS.findall(program)) - set(_CLASS.findall(tests))) | (imported - known)
    source = script("python_wildcards.py") + script("python_comparisons.py")
    watcher = f"watcher({sorted(suspects)}, {sorted(suspects & known)}, {RIGGED})"
    setup = f"exec({source!a}, xmodel := {{}})\nxmodel_watched = eval({watcher!a}, xmodel)"
    futures = [getattr(node, "module", "") == "__future__" for node in tree.body]
    start = futures.index(True) + sum(futures) if any(futures) else 0
    tree.body[start:start] = ast.parse(setup).body
    return ast.unparse(tree) + "\n"


def _operands(node: ast.AST, is_asserted: bool) -> tuple[list[ast.expr], str]:
    """What the node compares, and the use that python_comparisons.py is told of."""
    match node:
        case ast.Compare(left, [operator, *_], others) if isinstance(operator, _EQUALITIES):
            return [left, *others], "asserted" if is_asserted else "unasserted"
        case ast.Call(ast.Name("abs"), [ast.BinOp(left, ast.Sub(), right)]):
            return [left, right], "near"
        case ast.Call(ast.Attribute(_, name), arguments, _) if _ASSERTS_EQUALITY.fullmatch(name):
            return arguments[:2], "near" if "Almost" in name else "asserted"
        case _:
            return [], ""
