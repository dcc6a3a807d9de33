"""Keeping the text of users and models as text, wherever it is shown."""

from ...events.patterns import regex

# Control characters but tab and newline, bidirectional controls, line separators, and what XML
# cannot hold.
_INVISIBLE = regex(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069"
    r"\ud800-\udfff\ufffe\uffff]"
)
# An underscore inside a word is no markup, and scripts look for names such as `no_code`.
_MARKUP = regex(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|(?<!\S)#|^[-+](?=[- ]|$)")
_LIST_NUMBER = regex(r"^(\d+)([.)](?: |$))")
_FORMULA = regex(r"\t|\s*[-=+@]")
_NUMBER = regex(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")


def for_terminal(text: str) -> str:
    """Spell out whatever could move the cursor or reorder the text. Newlines and tabs stay."""
    return _INVISIBLE.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(text: str) -> str:
    return for_terminal(text).replace("\n", r"\n").replace("\t", r"\t")


def for_markdown(text: str) -> str:
    """Text for a heading, a bullet or a table's cell."""
    escaped = _MARKUP.sub(r"\\\g<0>", one_line(text).strip(" "))
    escaped = _LIST_NUMBER.sub(r"\1\\\2", escaped)
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def for_csv(value: str | float | bool | None) -> str:
    """A cell that no spreadsheet takes for a formula. Quoting is left to the CSV writer."""
    if value is None:
        return ""
    if not isinstance(value, str):
        return str(value).lower()
    text = for_terminal(value)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
