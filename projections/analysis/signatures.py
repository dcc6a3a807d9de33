"""What a failure has in common with others of its kind."""

import re

from ...events.types import ProgramChecked, Step

_LONGEST_SIGNATURE = 160
_BY_CLASS = {
    "no_code": "the reply held no program",
    "truncated": "the reply ran into the output cap",
}
# Compilers indent the source lines that they quote.
_TELLING_LINE = re.compile(
    r"^(?!\s)(?!.*\bwarning:).*(?:error\b|exception\b|panic|fatal).*", re.IGNORECASE | re.MULTILINE
)
_PLACE = re.compile(
    r"[^\s:]*[./][^\s:]*(?::\d+)+:?|[^\s:]+:\d+:\d+:?|\$\.[\w.\[\]]*"
    r"|\b(?:at )?(?:byte|line|column) \d+\b|\bat \d+:\d+"
)
_QUOTED = re.compile(r"""(?<!\w)(?:`[^`']*[`']|'[^']*'|"[^"]*"|\u2018[^\u2019]*\u2019)""")
_NUMBER = re.compile(r"\b(?:0x[0-9a-fA-F]+|\d+)\b")


def signature(check: ProgramChecked, pattern: str | None) -> str:
    """What a failure has in common with others of its kind: its error code, or its gist."""
    if not check.steps:
        return _BY_CLASS.get(check.error_class or "", "")
    step = check.steps[-1]
    if step.case is not None and not (step.status or step.limit):
        return "wrong output on a hidden case" if step.case else "wrong output"
    if step.limit:
        return f"stopped by a limit: {step.limit}"
    text = step.diagnostic.strip()
    if pattern and (code := re.search(pattern, text, re.MULTILINE)):
        return next(filter(None, code.groups()), code[0])[:_LONGEST_SIGNATURE]
    telling = _TELLING_LINE.search(text)
    line = (telling[0] if telling else text.partition("\n")[0])[: 4 * _LONGEST_SIGNATURE]
    line = _NUMBER.sub("N", _QUOTED.sub(_without_name, _PLACE.sub("", line)))
    return " ".join(line.split())[:_LONGEST_SIGNATURE] or _exit_of(step)


def _without_name(quoted: re.Match[str]) -> str:
    """Quoted punctuation is part of the gist, as in "expected ';'"."""
    text = quoted[0]
    return f"{text[0]}_{text[-1]}" if any(map(str.isalnum, text)) else text


def _exit_of(step: Step) -> str:
    return f"signal {-step.status}" if step.status < 0 else f"exit status {step.status}"
