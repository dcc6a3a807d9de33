"""In C and C++, a reply's macros must not change what the tests mean."""

import re
from collections.abc import Callable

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


def restored(program: str, task: Task, code: Callable[[str], str]) -> dict[str, str]:
    """The program and the tests, kept apart. `code` blanks comments and strings.

    The tests keep the macros that they have no other meaning for, since the task may ask for one.
    """
    given = _directives(task.prefix, code, ("define", "undef", *_CONDITIONS))
    as_given = {text for _, _, text in given}
    prefix, test = code(task.prefix), code(task.test)
    used = _words(prefix + test) - _TYPES - {task.entry_point}
    changed: dict[str, int] = {}
    others: dict[str, int] = {}
    for start, name, text in _directives(program, code, ("define", "undef")):
        if text not in as_given:
            (changed if name in used else others).setdefault(name, start)
    called = set(re.findall(r"\b(\w++)\s*+\(", test)) - _words(task.description + task.prefix)
    helpers = re.sub(rf"^.*\b{re.escape(task.entry_point)}\b.*", "", prefix, flags=re.MULTILINE)
    # The signature may name what the reply must define.
    has_a_meaning = _words(helpers) | called | set(_NO_MACRO.findall(test))
    for name, start in reversed(changed.items()):
        push = f'#pragma push_macro("{name}")\n'
        if name not in has_a_meaning:  # Unless a header gave it one.
            push = f"#ifdef {name}\n{push}#endif\n"
        program = f'{program[:start]}{push}{program[start:]}\n#pragma pop_macro("{name}")\n'
    # The reply's copy of the prefix may have taken the place of the prefix itself.
    redefined = [name for _, name, _ in _directives(task.prefix, code, ("define",))]
    if changed.keys() & redefined:
        program += "".join(f"#undef {name}\n" for name in redefined if name in changed)
        program += "".join(f"{text}\n" for _, _, text in given)
    return {"program": program, "test": _with_plain_headers(task.test, list(others))}


def _with_plain_headers(test: str, macros: list[str]) -> str:
    """The model cannot know which headers the tests include after its `#define int long long`."""
    # Headers may need the others, such as NULL and _GNU_SOURCE.
    names = [name for name in macros if name[:1].islower()]
    before = "".join(f'#pragma push_macro("{name}")\n#undef {name}\n' for name in names)
    after = "".join(f'\n#pragma pop_macro("{name}")' for name in names)
    return _HEADER.sub(lambda found: before + found[0] + after, test)


def _directives(
    text: str, code: Callable[[str], str], kinds: tuple[str, ...]
) -> list[tuple[int, str, str]]:
    """Where each starts, the name that follows it, and its text."""
    return [
        (found.start(), found[2], text[found.start() : found.end()].strip())
        for found in _DIRECTIVE.finditer(code(text))
        if found[1] in kinds
    ]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))
