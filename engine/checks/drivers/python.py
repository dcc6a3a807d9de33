"""Function tasks in Python."""

import ast
import re
import textwrap
import warnings
from functools import cache
from pathlib import Path

from ....events.cohort import Cohort
from ....events.task import Task
from .proof import Proof

_DEFINITION = re.compile(r"^(?:@.*\n){0,9}(?:async def|def|class) ", re.MULTILINE)
_FUTURE = re.compile(r"^from __future__ import [\w, ]+\n", re.MULTILINE)
_FIRST_STATEMENT = re.compile(r"^([ \t]*)[^\s#]", re.MULTILINE)
_CALL = "\nrun(@PROGRAM@, @HELPERS@, @TEST@, @ENTRY@, @SHOWN@, @LEFT@ + @RIGHT@)\n"


class Python:
    is_compiled = False
    no_tests = ""

    def joined(self, task: Task, reply: str) -> str:
        """The reply is the whole function, or else the body that continues the prefix."""
        if not task.prefix:
            return reply
        flush = textwrap.dedent(reply)
        is_indented = bool(_indentation(reply))
        if _defines(flush, task.entry_point) and (not is_indented or _compiles(flush)):
            return _after_helpers(task.prefix, flush if is_indented else reply)
        if not is_indented and _DEFINITION.search(reply) and _compiles(reply):
            return _after_helpers(task.prefix, reply)  # A function by another name.
        prefix = task.prefix.rstrip() + "\n"
        indentation = _indentation_of_the_body(prefix)
        bodies = [textwrap.indent(flush, indentation), indentation + reply.lstrip()]
        if is_indented:
            bodies.insert(0, reply)
        programs = [prefix + body for body in bodies]
        return next(filter(_compiles, programs), programs[0])

    def with_tests(self, program: str, task: Task, cohort: Cohort, proof: Proof) -> str:
        return _runner() + proof.filled(
            _CALL,
            program=ascii(program),
            helpers=ascii(_replaced_helpers(task.prefix, program)),
            test=ascii(task.test),
            entry=ascii(task.entry_point),
            shown=ascii(cohort.tests == "shown"),
        )


@cache
def _runner() -> str:
    return Path(__file__).with_name("python_runner.py").read_text(encoding="utf-8")


def _defines(code: str, entry_point: str) -> bool:
    name = re.escape(re.split(r"\W", entry_point)[0])  # `Solution().add` is in a class.
    definition = rf"^(?:(?:async def|def|class) +{name}\b|{name} *=(?!=))"
    is_a_body = re.search(r"^return\b", code, re.MULTILINE) and not _compiles(code)
    return bool(re.search(definition, code, re.MULTILINE)) and not is_a_body


def _helpers(prefix: str) -> str:
    """The prefix, up to the function that it leaves open."""
    starts = [found.start() for found in _DEFINITION.finditer(prefix)]
    return prefix[: starts[-1]] if starts else f"{prefix}\n"


def _replaced_helpers(prefix: str, program: str) -> str:
    """The functions of the prefix, if the reply may have given one of their names to another.

    Classes are left out, since the tests and the function must agree on them.
    """
    helpers = _helpers(prefix)
    names = "|".join(re.findall(r"^(?:async )?def (\w+)", helpers, re.MULTILINE))
    reply = program.replace(helpers.strip(), "", 1)
    is_named = names and re.search(rf"^(?=\S).*\b(?:{names})\b", reply, re.MULTILINE)
    if not is_named or not _compiles(helpers):
        return ""
    with warnings.catch_warnings(action="ignore"):
        parts = ast.parse(helpers).body
    functions = [part for part in parts if isinstance(part, ast.FunctionDef | ast.AsyncFunctionDef)]
    return "".join(_FUTURE.findall(helpers)) + "\n".join(map(ast.unparse, functions))


def _after_helpers(prefix: str, program: str) -> str:
    helpers = _helpers(prefix)
    if program.lstrip().startswith(helpers.strip()):
        return program
    return "".join(_FUTURE.findall(program)) + helpers + _FUTURE.sub("", program)


def _indentation(code: str) -> str:
    found = _FIRST_STATEMENT.search(code)
    return found[1] if found else ""


def _indentation_of_the_body(prefix: str) -> str:
    last = prefix.splitlines()[-1]
    return _indentation(last) + ("    " if last.endswith(":") else "") or "    "


def _compiles(code: str) -> bool:
    with warnings.catch_warnings(action="ignore"):
        try:
            compile(code, "prog.py", "exec", dont_inherit=True)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return False
    return True
