"""Telling a prompt's placeholders from slips of the pen, and from the braces of code."""

import re

from ...events.patterns import regex
from ..notices import notice
from .shape import Place

FILLED_IN = ("description", "title", "id", "stdin", "expected_stdout", "entry_point", "prefix")
# Not ${name}, #{name}, {{name}} or Type{name}, which are code whatever the name.
_BRACED_WORD = regex(r"(?<![\w$#{])\{( *[\w-]+ *)\}")
_QUOTED = regex(r"""```.*?```|`[^`\n]*`|"[^"\n]*"|(?<!\w\w)'[^'\n]*'""", re.DOTALL)


def placeholders_of(prompt: str, place: Place) -> tuple[str, ...]:
    """The keys of a task that this prompt asks for."""
    words = dict.fromkeys(_BRACED_WORD.findall(prompt))
    for word in words:
        if word not in FILLED_IN and (meant := _meant_by(word)):
            _point_out(word, meant, prompt, place)
    if "{description}" not in prompt and "prefix" not in words:
        raise place.error("leaves out the task. Put {description} in it.")
    return tuple(key for key in FILLED_IN if key == "description" or key in words)


def _meant_by(word: str) -> str | None:
    from difflib import get_close_matches

    if word.lower() in ("id", "task_id"):
        return "id"
    # Too many variables are one letter away from `id`.
    longer = [key for key in FILLED_IN if key != "id"]
    return next(iter(get_close_matches(word.strip().lower(), longer, n=1, cutoff=0.8)), None)


def _point_out(word: str, meant: str, prompt: str, place: Place) -> None:
    """What may be code is sent as it is. In plain prose, it is surely a slip."""
    problem = f"has {{{word}}}, which is not filled in. Did you mean {{{meant}}}?"
    if word in _BRACED_WORD.findall(_QUOTED.sub(" ", prompt)) and word == word.strip():
        raise place.error(f"{problem} If it is code, put it in backticks.")
    notice("prompt.placeholder", f"Warning: {place.error(problem)}")
