"""What a failure has in common with others of its kind."""

import re

from ...events.patterns import regex
from ...events.types import ProgramChecked, Step, first_failure
from .locations import EXTENSIONS, without_locations
from .noise import without_noise
from .telling_line import telling_line

_LONGEST_SIGNATURE = 160
_BY_CLASS = {
    "no_code": "the reply held no program",
    "truncated": "the reply ran into the output cap",
}
_QUOTED = regex(r"""(?<!\w)(?:`[^`']*[`']|'[^']*'|"[^"]*"|\u2018[^\u2019]*\u2019)""")
_NUMBER = regex(r"(?<!\w)-?(?:0x(?:[0-9a-fA-F]+|\.\.\.)|\d+(?:\.\d+)?)")
_FILE = rf"(?:prog\.[\w.]*\w|[\w./-]+\.(?:{EXTENSIONS})\b)"
# These apply once quoted names are blank. What a group matches is blanked too; else all is dropped.
_PARTICULARS = (
    # Where it happened, and the advice that only some instances get.
    rf"^in `[^']*': |(?<!\S){_FILE}: | (?:in|at) {_FILE}|(?<=^Error) in .*?(?= :)",
    r"^\w+: (?=Assertion `)",
    r" (?:in|after) definition `_`|[.;,]? [Dd]id you mean.*|, (?:got|found) .*",
    r"(?<![*:]) \((?!\w+Error\))[^()]*(?:\([^()]*\)[^()]*)*\)",
    # With a code, the rest of the line is about this instance.
    r"^error: \[[a-z-]+\] (.+)",
    # Names and types that are not quoted.
    r"(?:undefined:|not in scope:|Unbound \w+|not used:|in function|clause matching in) (.+)",
    r"(?:[Uu]ndefined (?:function|subroutine|method|variable)|no method matching) ([^\s`'\"].*)",
    r"(\S+)(?:: (?:unbound identifier|command not found|not found|undefined;)| declared \w+ not)",
    r"(\S+) is not (?:defined|a function|iterable|a constructor)",
    r"(?:cannot use|incompatible types:|This expression has type|No instance for) (.+)",
    r"undefined (?:local variable or )?method `_' for (.+?)(?= \(|$)",
    r"(?:KeyError:|AssertionError:|^assert|--- FAIL:|^not ok|Failure:|undefined symbol:) (.+)",
)


def signature(check: ProgramChecked, pattern: str | None) -> str:
    """Its error code if `pattern` finds one, else its gist."""
    if not check.steps:
        return _BY_CLASS.get(check.error_class or "", "")
    step = first_failure(check.steps)
    if step.case is not None and not (step.status or step.limit):
        return "wrong output on a hidden case" if step.case else "wrong output"
    if step.limit:
        return f"stopped by a limit: {step.limit}"
    text = without_noise(step.diagnostic).strip()
    if pattern and (code := re.search(pattern, text, re.MULTILINE)):
        return next(filter(None, code.groups()), code[0])[:_LONGEST_SIGNATURE]
    return _gist(telling_line(text)) or _exit_of(step)


def _gist(line: str) -> str:
    line = without_locations(line[: 4 * _LONGEST_SIGNATURE])
    line = _QUOTED.sub(_without_name, " ".join(line.split()))
    for rule in _PARTICULARS:
        line = re.sub(rule, _without_particular, line)
    return _NUMBER.sub("N", line).strip()[:_LONGEST_SIGNATURE]


def _without_name(quoted: re.Match[str]) -> str:
    """Quoted punctuation is part of the gist, as in "expected ';'". So is what C++ throws."""
    text = quoted[0]
    is_thrown = quoted.string.endswith("an instance of ", 0, quoted.start())
    is_a_name = any(map(str.isalnum, text)) and not is_thrown
    return f"{text[0]}_{text[-1]}" if is_a_name else text


def _without_particular(found: re.Match[str]) -> str:
    if not found.groups():
        return ""
    before, after = found.start(1) - found.start(), found.end(1) - found.start()
    return f"{found[0][:before]}_{found[0][after:]}"


def _exit_of(step: Step) -> str:
    return f"signal {-step.status}" if step.status < 0 else f"exit status {step.status}"
