"""Which classes of a Python prefix need python_classes.py, to work as they were given."""

import ast
import re

from ....events.task import Task

_UNFINISHED = re.compile(r"#.*\b(?:TODO|FIXME|your code|implement)\b", re.IGNORECASE)
_STUB = re.compile(
    r"pass|\.\.\.|raise NotImplementedError.*|return(?: \W*(?:None|False|0)?\W*)?|(['\"]).*\1",
    re.DOTALL,
)
_VERBS = (
    "change|complete|correct|debug|edit|extend|finish|fix|modify|refactor|repair|rewrite|update"
)
_ASKS_FOR = rf"(?<!def )\b(?i:{_VERBS})(?:\W++\w++){{0,3}}\W++"


def rebinds(reply: str, name: str) -> bool:
    """Whether it may replace the class, or one of its members."""
    binding = rf"(?:\b(?:class|def|as) +|setattr\(){name}\b|\b{name}(?:\.\w+)? *=(?!=)"
    return bool(re.search(binding, reply))


def is_left_to_the_reply(given: ast.ClassDef, task: Task, reply: str) -> bool:
    """Whether the class is unfinished, or the task asks for a change or for an added method."""
    if re.search(rf"{_ASKS_FOR}{given.name}\b", f"{task.description}\n{task.prefix}"):
        return True
    lines = task.prefix.split("\n")[given.lineno - 1 :]
    source = re.split(r"\n(?=[^\s#])", "\n".join(lines), maxsplit=1)[0]
    methods = [node for node in given.body if isinstance(node, ast.FunctionDef)]
    if _UNFINISHED.search(source) or any(
        all(_STUB.fullmatch(ast.unparse(node)) for node in method.body) for method in methods
    ):
        return True
    written = re.findall(rf"^class +{given.name}\b.*(?:\n(?![^\s#]).*)*", reply, re.MULTILINE)
    added = set(re.findall(r"\bdef +(\w+)", "".join(written))) - set(re.findall(r"\w+", source))
    wanted = re.findall(r"\.(\w+)", task.test) + re.findall(r"__\w+", task.description)
    return not added.isdisjoint(wanted)
