"""In C and C++, a reply's macros must not change what the tests mean."""

import re
from collections.abc import Callable
from typing import NamedTuple

from ....events.task import Task

_DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(\w+)[ \t]*(\w*)(?:.*\\\n)*.*", re.MULTILINE)
_CONDITIONS = ("if", "ifdef", "ifndef", "elif", "else", "endif")
# After `#define int long long`, the tests need the same types as the function.
_TYPES = {"bool", "char", "double", "float", "int", "long"}
_HEADER = re.compile(r"^[ \t]*#[ \t]*include[ \t]*<.*", re.MULTILINE)
# A member, a qualified name, or a variable that is being declared.
_NO_MACRO = re.compile(
    r"(?:\.|->|::|\b(?!return|else|case)\w++[ *&]++(?=\w++ *+(?:=(?!=)|\[)))(\w++)"
)


class _Directive(NamedTuple):
    """`name` is the word that follows it, as in `#define NAME`."""

    start: int
    name: str
    text: str


def restored(program: str, task: Task, code: Callable[[str], str]) -> dict[str, str]:
    """The program and the tests, kept apart. `code` blanks comments and strings.

    The tests keep the macros that they have no other meaning for, since the task may ask for one.
    """
    given = _directives(task.prefix, code, ("define", "undef", *_CONDITIONS))
    as_given = {directive.text for directive in given}
    used = _words(code(task.prefix) + code(task.test)) - _TYPES - {task.entry_point}
    # Where the reply first changes each macro, by whether the prefix or the tests use its name.
    clashing: dict[str, int] = {}
    others: dict[str, int] = {}
    for start, name, text in _directives(program, code, ("define", "undef")):
        if text not in as_given:
            (clashing if name in used else others).setdefault(name, start)
    program = _undone_at_the_end(program, clashing, _names_with_a_meaning(task, code))
    # The reply's copy of the prefix may have taken the place of the prefix itself.
    given_macros = [directive.name for directive in _directives(task.prefix, code, ("define",))]
    if redefined := [name for name in given_macros if name in clashing]:
        program += "".join(f"#undef {name}\n" for name in redefined)
        program += "".join(f"{directive.text}\n" for directive in given)
    return {"program": program, "test": _with_plain_headers(task.test, list(others))}


def _names_with_a_meaning(task: Task, code: Callable[[str], str]) -> set[str]:
    """Those that cannot be a macro that the task asks for."""
    prefix, test = code(task.prefix), code(task.test)
    # The signature may name what the reply must define.
    helpers = re.sub(rf"^.*\b{re.escape(task.entry_point)}\b.*", "", prefix, flags=re.MULTILINE)
    called = set(re.findall(r"\b(\w++)\s*+\(", test)) - _words(task.description + task.prefix)
    return _words(helpers) | called | set(_NO_MACRO.findall(test))


def _undone_at_the_end(program: str, starts: dict[str, int], with_a_meaning: set[str]) -> str:
    """Each macro is saved before the reply changes it, and put back after the program."""
    for name, start in reversed(starts.items()):  # Backwards, so that earlier starts do not move.
        push = f'#pragma push_macro("{name}")\n'
        if name not in with_a_meaning:  # Then the reply's stays, unless a header had defined it.
            push = f"#ifdef {name}\n{push}#endif\n"
        program = f'{program[:start]}{push}{program[start:]}\n#pragma pop_macro("{name}")\n'
    return program


def _with_plain_headers(test: str, macros: list[str]) -> str:
    """The model cannot know which headers the tests include after its `#define int long long`."""
    # Headers may need the others, such as NULL and _GNU_SOURCE.
    names = [name for name in macros if name[:1].islower()]
    before = "".join(f'#pragma push_macro("{name}")\n#undef {name}\n' for name in names)
    after = "".join(f'\n#pragma pop_macro("{name}")' for name in names)
    return _HEADER.sub(lambda found: before + found[0] + after, test)


def _directives(text: str, code: Callable[[str], str], kinds: tuple[str, ...]) -> list[_Directive]:
    return [
        _Directive(found.start(), found[2], text[found.start() : found.end()].strip())
        for found in _DIRECTIVE.finditer(code(text))
        if found[1] in kinds
    ]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))
