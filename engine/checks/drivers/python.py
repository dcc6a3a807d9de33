"""Function tasks in Python."""

import ast
import re
import textwrap
import warnings
from collections import Counter
from functools import cache
from pathlib import Path

from ....events.cohort import Cohort
from ....events.task import Task
from .given_classes import is_left_to_the_reply, rebinds
from .proof import Proof

_DEFINITION = re.compile(r"^(?:@.*\n){0,9}(?:async def|def|class) +(\w+)", re.MULTILINE)
# Plain classes, coroutines, and functions that want a fixture or a parameter.
_PYTEST_ONLY = re.compile(
    r"^(?:class (Test\w*)(?:\(\))?:|async def (test\w*)|def (test\w*)\(\s*\w[^=)]*\))", re.MULTILINE
)
_BOUND = re.compile(r"^(?:(?:async )?def \w+|(?:from|import) .*|\w+(?= *[:=]))", re.MULTILINE)
_CLASS = re.compile(r"^class +(\w+)", re.MULTILINE)
_KEYWORDS = {"async", "def", "from", "import", "as"}
_REPEATABLE = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Import, ast.ImportFrom)
_FUTURE = re.compile(r"^from __future__ import [\w, ]+\n", re.MULTILINE)
_FIRST_STATEMENT = re.compile(r"^([ \t]*)[^\s#]", re.MULTILINE)
# After a copy of the prefix: more of its last line, or of its last block.
_GOES_ON = re.compile(r"[ \t]*[^\s#]|(?:[ \t]*(?:#.*)?\n)++[ \t]+[^\s#]")
# Defines the decorator that hands a class of the prefix to python_classes.py.
_KEEPER = """exec({!a}, xmodel := {{}})
def xmodel_kept(given):
    return xmodel["keep"](given, globals().get(given.__name__), globals())
"""
_CALL = """
run(@PROGRAM@, @HELPERS@, @TEST@, @ENTRY@, @SHOWN@, @REPORT@, @LEFT@ + @RIGHT@)
"""


class Python:
    is_compiled = False
    no_tests = ""

    def joined(self, task: Task, reply: str) -> str:
        """The reply is the whole function, or else the body that continues the prefix."""
        if not task.prefix:
            return reply
        flush = textwrap.dedent(reply)
        is_indented = bool(_indentation(reply))
        # Some servers put a space before the whole reply.
        wholes = filter(_compiles, (flush, reply.lstrip())) if is_indented else [reply]
        for whole in wholes:
            if _defines(whole, _outer_name(task)):
                return _after(_helpers(task), whole)
        if program := _as_a_method(task, flush):
            return program
        if not is_indented and _DEFINITION.search(reply) and _compiles(reply):
            return _after(_helpers(task), reply)  # A function by another name.
        prefix = task.prefix.rstrip() + "\n"
        indentation = _indentation_of_the_body(prefix)
        bodies = [textwrap.indent(flush, indentation), indentation + reply.lstrip()]
        if is_indented:
            bodies.insert(0, reply)
        programs = [prefix + body for body in bodies]
        return next(filter(_compiles, programs), programs[0])

    def with_tests(self, program: str, task: Task, cohort: Cohort, proof: Proof) -> str:
        return script("python_runner.py") + proof.filled(
            _CALL,
            program=ascii(program),
            helpers=ascii(_replaced_helpers(task, program)),
            test=ascii(task.test),
            entry=ascii(task.entry_point),
            shown=ascii(cohort.tests == "shown"),
            report=ascii(script("python_report.py")),
        )


@cache
def script(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def idle_test(test: str) -> str | None:
    """The name of a test that only pytest would run."""
    names = ["".join(groups) for groups in _PYTEST_ONLY.findall(test)]
    mentions = Counter(re.findall(r"\w+", test) if names else ())
    return next((name for name in names if mentions[name] == 1), None)


def _outer_name(task: Task) -> str:
    """`Solution`, for `Solution().add`."""
    return re.split(r"\W", task.entry_point)[0]


def _defines(code: str, name: str) -> bool:
    definition = rf"^(?:(?:async def|def|class) +{name}\b|{name} *=(?!=))"
    is_a_body = re.search(r"^return\b", code, re.MULTILINE) and not _compiles(code)
    return bool(re.search(definition, code, re.MULTILINE)) and not is_a_body


def _as_a_method(task: Task, reply: str) -> str | None:
    """The prefix's class, if the reply is its open method and no more of it."""
    head = rf"def {re.escape(task.entry_point.rpartition('.')[2])}\(self\b"
    given = re.search(rf"^([ \t]+){head}", task.prefix, re.MULTILINE)
    if not (given and re.search(f"^{head}", reply, re.MULTILINE)):
        return None
    return task.prefix[: given.start()] + textwrap.indent(reply, given[1])


def _helpers(task: Task) -> str:
    """The prefix, up to the function that it leaves open."""
    prefix, name = task.prefix, _outer_name(task)
    starts = [found.start() for found in _DEFINITION.finditer(prefix) if found[1] == name]
    return prefix[: starts[-1]] if starts else f"{prefix}\n"


def _replaced_helpers(task: Task, program: str) -> str:
    """The prefix's definitions for the tests to run again, if the reply may have rebound a name.

    A variable that the reply leaves as it is stays shared, with the functions that assign to it.
    So does a class that is left to the reply.
    """
    helpers = _helpers(task)
    reply = _without(helpers, program)
    rebound = [name for name in _CLASS.findall(helpers) if rebinds(reply, name)]
    if not ((rebound or _may_rebind_a_name(reply, helpers)) and _compiles(helpers)):
        return ""

    def is_restored(node: ast.stmt) -> bool:
        if isinstance(node, ast.Assign | ast.AnnAssign):
            source = ast.get_source_segment(helpers, node) or ""
            name = re.split(r"\W", source)[0]
            return _defines(reply, name) and f"\n{source}\n" not in f"\n{reply}\n"
        if isinstance(node, ast.ClassDef):
            return node.name in rebound and not is_left_to_the_reply(node, task, reply)
        if isinstance(node, ast.FunctionDef) and not _defines(reply, node.name):
            return not any(isinstance(part, ast.Global) for part in ast.walk(node))
        return isinstance(node, _REPEATABLE)

    with warnings.catch_warnings(action="ignore"):
        statements = list(filter(is_restored, ast.parse(helpers).body))
    classes = [node for node in statements if isinstance(node, ast.ClassDef)]
    for node in classes:
        node.decorator_list.insert(0, ast.Name("xmodel_kept"))
    keeper = _KEEPER.format(script("python_classes.py")) if classes else ""
    return _after(keeper, "".join(f"{ast.unparse(node)}\n" for node in statements))


def _without(helpers: str, program: str) -> str:
    """The program less its copy of the helpers, unless the reply has added to the last of them."""
    if not helpers.strip():
        return program
    before, _, after = program.partition(helpers.strip())
    return program if _GOES_ON.match(after) else before + after


def _may_rebind_a_name(reply: str, helpers: str) -> bool:
    """Whether a line at its top level names a function, import or variable of the helpers."""
    names = "|".join(set(re.findall(r"\w+", " ".join(_BOUND.findall(helpers)))) - _KEYWORDS)
    return bool(names and re.search(rf"^(?=\S).*\b(?:{names})\b", reply, re.MULTILINE))


def _after(helpers: str, program: str) -> str:
    """The program after the helpers, unless it begins with them. `__future__` must stay first."""
    if program.lstrip().startswith(helpers.strip()):
        return program
    return "".join(_FUTURE.findall(program)) + helpers + _FUTURE.sub("", program)


def _indentation(code: str) -> str:
    found = _FIRST_STATEMENT.search(code)
    return found[1] if found else ""


def _indentation_of_the_body(prefix: str) -> str:
    last = prefix.splitlines()[-1]
    if last.endswith(":"):
        return _indentation(last) + "    "
    return _indentation(last) or "    "


def _compiles(code: str) -> bool:
    with warnings.catch_warnings(action="ignore"):
        try:
            compile(code, "prog.py", "exec", dont_inherit=True)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return False
    return True
