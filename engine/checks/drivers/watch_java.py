"""The tests of a Java function, with each result on which they call `equals` watched."""

import re
from collections.abc import Callable

from ....events.task import Task
from .wildcards import edited

_EQUALITY = re.compile(r"\bboolean\s++equals\s*+\(")
_COMPARISON = re.compile(r"\s*+\.equals\(")
_WATCHER = """static <T> T xmodel_watched(T result) {
    Object[] strangers = {
        new Object(), -70625, -70625L, -7.0625e17, "\\0?", java.util.Map.of("\\0?", 0),
        new java.util.ArrayList<>(java.util.List.of("\\0?")),
    };
    for (Object stranger : strangers) {
        try {
            assert !result.equals(stranger) : "the result equals anything";
        } catch (RuntimeException cannotCompare) {}
    }
    Object parts = result;
    if (result instanceof java.util.Map) parts = ((java.util.Map<?, ?>) result).values();
    if (parts instanceof java.util.Collection)
        ((java.util.Collection<?>) parts).forEach(part -> xmodel_watched(part));
    if (parts instanceof java.util.Optional)
        ((java.util.Optional<?>) parts).ifPresent(part -> xmodel_watched(part));
    return result;
}
"""


def watched(program: str, task: Task, code: Callable[[str], str]) -> str:
    """The tests to run with this program. `code` blanks comments and strings."""
    if not _EQUALITY.search(code(program)):
        return task.test
    edits: dict[tuple[int, int], str] = {}
    for start, end in _compared_calls(code(task.test), task.entry_point):
        edits[start, start] = "xmodel_watched("
        edits[end, end] = ")"
    return _WATCHER + edited(task.test, edits)


def _compared_calls(code: str, name: str) -> list[tuple[int, int]]:
    """Where each starts and ends. Published tests call the function `candidate`."""
    call = rf"(?<![\w.:>])(?:{re.escape(name)}|candidate)\("
    spans: list[tuple[int, int]] = []
    opened: list[re.Match[str]] = []
    for found in re.finditer(rf"{call}|[()]", code):
        if found[0] != ")":
            opened.append(found)
        elif opened:
            opening = opened.pop()
            if opening[0] != "(" and _COMPARISON.match(code, found.end()):
                spans.append((opening.start(), found.end()))
    return spans
