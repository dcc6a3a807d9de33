"""How the tests are kept from passing a result that equals anything.

second_look.py checks what any tests compare. The watcher here checks each result of a function task
in Java.
"""

import re
from typing import NamedTuple

RIGGED = 97  # The exit status of watched tests that have met such a result.


class Watcher(NamedTuple):
    """`code` defines `xmodel_watched`, which is given each result that the tests compare.

    The others are patterns: `equality` is how a program defines its own, and `comparison` is what
    follows a call that is compared.
    """

    equality: str
    comparison: str
    code: str


JAVA = Watcher(
    r"\bboolean\s++equals\s*+\(",
    r"\s*+\.equals\(",
    """static <T> T xmodel_watched(T result) {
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
""",
)


def with_calls_watched(test: str, code: str, name: str, comparison: str) -> str:
    """`code` is the test with its comments and strings blanked. Published tests say `candidate`."""
    call = rf"(?<![\w.:>])(?:{re.escape(name)}|candidate)\("
    is_compared = re.compile(comparison).match
    characters = list(test)
    opened: list[re.Match[str]] = []
    for found in re.finditer(rf"{call}|[()]", code):
        if found[0] != ")":
            opened.append(found)
        elif opened and (opening := opened.pop())[0] != "(" and is_compared(code, found.end()):
            characters[opening.start()] = f"xmodel_watched({test[opening.start()]}"
            characters[found.start()] = "))"
    return "".join(characters)


def edited(text: str, edits: dict[tuple[int, int], str]) -> str:
    """Each edit replaces the text between two positions."""
    pieces: list[str] = []
    position = 0
    for (start, end), new in sorted(edits.items()):
        pieces += text[position:start], new
        position = end
    return "".join(pieces) + text[position:]
