"""Removing locations from diagnostics, since each language locates errors in its own way.

A location goes with the words that only lead up to it. Quoted source keeps every column, so a
caret stays under its word. Each pattern takes time linear in its line, and is compiled only when
it is first used, to keep start-up short.
"""

import re

from .source_lines import Line, lines_of

EXTENSIONS = (
    "awk|c|cc|cjs|clj|cpp|cs|cxx|d|dart|erl|ex|exs|f90|fs|go|h|hpp|hs|java|jl|js|json|kt|lisp|lua"
    "|mjs|ml|mli|nim|php|pl|pm|py|R|r|rb|rkt|rs|scala|scm|sh|swift|tcc|ts|tsx|zig"
)
# `3`, `3:5`, `3:5-9`, `3.5-9`, and GHC's `(3,5)-(4,1)`.
_NUMBERS = r"(?:\d++(?:[:.-]\d++){0,3}|\(\d++,\d++\)-\(\d++,\d++\))"
_UNIT = r"(?:[Ll]ines?|[Cc]ol(?:umn)?s?|byte|char(?:acter)?s?|offset|position) \d++(?:[:-]\d++)?"
_UNITS = rf"(?:(?=[Ll]ine|[Cc]olumn)|(?<=at )){_UNIT}\b(?:,? {_UNIT})*+"
_POINTER = r"\$\.[\w.\[\]]*[\w\]]"
_LEAD = r"\b(?:starting |detected |opened )?(?:[Aa]t|[Oo]n|[Nn]ear|[Ii]n) "
_QUOTED = r"""(?<!\w)(?:"[^"]{0,200}"|[`'\u2018][^`'\u2019]{0,200}[`'\u2019])"""

_PREFIX = (
    # Any name at all will do before a line and a column, or with a dot in it.
    r"^(?=[^\s:]*[^\s:\d])[^\s:(]++(?::\d++:\d++|\(\d++,\d++\))(?:: ?|$)"
    rf"|^(?=[^\s:]*\.[A-Za-z])[^\s:]++: ?(?:line )?{_NUMBERS}:(?: |$|(?=in ))"
    r"|^\d++:\d++: "
)
_ARROW = r"\s*+(?:-->|:::|\u250c\u2500|\u2514\u2500) \S++\s*+$"
_BEFORE_SOURCE = rf"^[ >]*+(?:\d++(?= [-+~|\u2502])|(?:[Ll]ine )?{_NUMBERS}:)"
_AFTER_ANY_NAME = r"([./:<][A-Za-z_]\w{0,40}>?):\d++:\d++(?![\w.])"
_IN_THE_BINARY = (
    r" \+0x[0-9a-f]++$"  # Go
    r"| (?:\[0x[0-9a-f]{5}\]|<0x[^>]{1,40}>) in <[^>]{1,40}>:0 ?"  # Mono
    r"|:\(\.[\w.]++\+0x[0-9a-f]++\)"  # ld
    r"|^0x[0-9a-f]++ (?=in )"  # Zig
)
_PERL_INPUT = r", <\$?\w*+> (?:line|chunk) \d++"
_SYNTAX_ERROR = r"(?i:syntax|parse|indentation|missing|delimiter) ?[Ee]rror|' expected \("
_BARE = (  # With no file. Quoted text is matched first, to be kept.
    rf"({_QUOTED})"
    rf"|^(?:{_LEAD})?(?:{_UNITS}|{_POINTER})[:,]? ?"
    rf"|(?<=:) (?:{_LEAD})?(?:{_UNITS}|{_POINTER})[:,]?"
    rf"| ?[(\[](?:{_LEAD})?{_UNITS}[)\]]"
    rf"|,? ?{_LEAD}(?:{_UNITS}|\d++:\d++\b|{_POINTER})"
    rf"|,? ?(?:\b{_UNITS}|{_POINTER})"
)


def without_locations(diagnostic: str, extension: str = "", *, from_a_run: bool = False) -> str:
    """`extension` is that of the program. What comes `from_a_run` may be the program's own text."""
    after_a_file = _after_a_file(extension)
    lines = list(lines_of(diagnostic))
    by_file = [_without_files(line, after_a_file) for line in lines]
    # If a program has started, and its runtime locates by file, a bare "line 3" is its own text.
    has_started = from_a_run and not re.search(_SYNTAX_ERROR, diagnostic)
    keeps_bare = has_started and by_file != [line.text for line in lines]
    kept: list[str] = []
    for line, text in zip(lines, by_file, strict=True):
        if not (line.is_source or keeps_bare):
            text = re.sub(_BARE, lambda found: found[1] or "", text)
        if text.strip() or text == line.text:
            kept.append(text)
    return "\n".join(kept).strip("\n").rstrip()


def _without_files(line: Line, after_a_file: str) -> str:
    """A location that opens the line goes whole. Elsewhere the file's name stays."""
    if line.is_source:
        for prefix in (_BEFORE_SOURCE, _PREFIX):
            if found := re.match(prefix, line.text):
                return " " * found.end() + line.text[found.end() :]
        return line.text
    if re.match(_ARROW, line.text):
        return ""
    text = re.sub(_IN_THE_BINARY, "", re.sub(_PREFIX, "", line.text))
    text = re.sub(_AFTER_ANY_NAME, r"\1", re.sub(after_a_file, _name_alone, text))
    return re.sub(_PERL_INPUT, "", text)


def _name_alone(found: re.Match[str]) -> str:
    # Ruby writes prog.rb:3:in `name'.
    return found["name"] + (" " if found["joint"] else "")


def _after_a_file(extension: str) -> str:
    endings = f"{EXTENSIONS}|{re.escape(extension)}" if extension else EXTENSIONS
    return (
        rf'(?P<name>\.(?:{endings})"?|File "[^"]{{1,200}}"|\bnode:[\w/]{{1,80}}+)'
        rf"(?:[:#]{_NUMBERS}(?:: \d++:\d++)?(?P<joint>:(?=in ))?"  # a.go:3, a.rs:3:5: 3:9
        r"|: \d++(?=: )"  # a.sh: 3:
        r"|\(\d++(?:, ?\d++){0,3}\)"  # a.ts(3,5)
        r"|, \d++, \d++(?=\))"  # ("a.ml", 3, 5)
        rf"|(?:[,:] ?| on | at | ){_UNIT}(?:,? {_UNIT})*+)"  # a.php on line 3
    )
