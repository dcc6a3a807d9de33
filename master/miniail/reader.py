"""What the readers of both forms share: tokens, names, limits and the wording of faults."""

from __future__ import annotations

from .errors import ProgramError
from .syntax import Literal, Tree

MAX_DEPTH = 200
MAX_SIZE = 20_000
END = ""
SPACE = " \t\r\n"

_NAME_SYMBOLS = "_+-*/%<>=!?&|.'"
_AS_LETTERS = str.maketrans(dict.fromkeys(_NAME_SYMBOLS, "a"))
_NAME_RULE = f"letters, digits and {_NAME_SYMBOLS}, not starting as a number, nor true or false"
_INT_RANGE = range(-(2**63), 2**63)
_INT_WIDTH = len(str(_INT_RANGE.start))


def node_hint(sort: str) -> str:
    """An expression with no valid tag is most often a call or a data value written without one."""
    if sort != "expr":
        return ""
    return " (write an `app` to call a function or operator, a `ctor` to build data)"


def is_name(text: str) -> bool:
    if text in ("true", "false") or text.removeprefix("-")[:1].isdigit():
        return False
    return text.isascii() and text.translate(_AS_LETTERS).isalnum()


def quote(text: str) -> str:
    """Short and printable, whatever the source holds."""
    clipped = text if len(text) <= 40 else text[:40] + "..."
    return "`" + "".join(c if " " <= c <= "~" else ascii(c)[1:-1] for c in clipped) + "`"


def one_of(words: list[str]) -> str:
    return ", ".join(f"`{word}`" for word in words)


class Reader:
    """Walks the syntax table over the tokens of one form."""

    punctuation: str
    comment_mark: str | None = None
    unit_token: str

    def __init__(self, source: bytes, file_name: str = "") -> None:
        self.file_name = file_name
        self.place = ""
        self.depth = self.size = self.position = 0
        try:
            self.text = source.decode()
        except UnicodeDecodeError as error:
            self.text = source[: error.start].decode()
            raise ProgramError(self.diagnostic("invalid UTF-8", len(self.text))) from None
        self.tokens: list[str] = []
        self.offsets: list[int] = []
        self.scan()

    def scan(self) -> None:
        """By hand, as importing `re` would take longer than checking a program."""
        text, end = self.text, 0
        for start, character in enumerate(text):
            if start >= end and character not in SPACE:
                end = self.token_end(start)
                if character != self.comment_mark:
                    self.tokens.append(text[start:end])
                    self.offsets.append(start)
        self.tokens.append(END)
        self.offsets.append(len(text))

    def token_end(self, start: int) -> int:
        """Of a mark of punctuation, or of a word."""
        if self.text[start] in self.punctuation:
            return start + 1
        return self.next_of(SPACE + self.punctuation, start)

    def next_of(self, characters: str, offset: int) -> int:
        text = self.text
        while offset < len(text) and text[offset] not in characters:
            offset += 1
        return offset

    def diagnostic(self, message: str, offset: int) -> str:
        raise NotImplementedError

    def node(self, sort: str, role: str) -> Tree:
        raise NotImplementedError

    def name_text(self) -> str | None:
        """What the current token spells, if it is the kind of token that holds a name."""
        raise NotImplementedError

    def read(self, sort: str = "module") -> Tree:
        tree = self.nested_node(sort, "the whole input")
        if self.token != END:
            raise self.expected("end of input", f"the {sort} is already closed")
        return tree

    def value(self, sort: str, role: str) -> Tree | str | Literal:
        self.size += 1
        if self.size > MAX_SIZE:
            raise self.fault(f"more than {MAX_SIZE} nodes, names and literals")
        if sort == "name":
            return self.name(role)
        if sort == "literal":
            return self.literal(role)
        return self.nested_node(sort, role)

    def nested_node(self, sort: str, role: str) -> Tree:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise self.fault(f"nested more than {MAX_DEPTH} nodes deep")
        tree = self.node(sort, role)
        self.depth -= 1
        if sort == "def":
            self.place = f" after definition {quote(tree['name'])}"
        return tree

    def enter_definition(self, name: str | None) -> None:
        if name and is_name(name):
            self.place = f" in definition {quote(name)}"

    def name(self, role: str) -> str:
        text = self.name_text()
        if text is None:
            raise self.expected("a name", role)
        if not is_name(text):
            raise self.fault(f"invalid name {quote(text)} (a name has {_NAME_RULE})")
        self.position += 1
        return text

    def at_literal(self) -> bool:
        digits = self.token.removeprefix("-")
        is_integer = digits.isascii() and digits.isdigit()
        return is_integer or self.token in ("true", "false", self.unit_token)

    def literal(self, role: str) -> Literal:
        token = self.token
        if not self.at_literal():
            raise self.expected(f"an integer, `true`, `false` or `{self.unit_token}`", role)
        keywords = {"true": True, "false": False, self.unit_token: None}
        if token not in keywords and (len(token) > _INT_WIDTH or int(token) not in _INT_RANGE):
            raise self.fault(f"integer {quote(token)} does not fit in 64 bits")
        self.position += 1
        return keywords[token] if token in keywords else int(token)

    @property
    def token(self) -> str:
        return self.tokens[self.position]

    def accept(self, token: str) -> bool:
        found = self.token == token
        self.position += found
        return found

    def expect(self, token: str, role: str) -> None:
        if not self.accept(token):
            raise self.expected(f"`{token}`", role)

    def expected(self, wanted: str, role: str, hint: str = "") -> ProgramError:
        got = "end of input" if self.token == END else quote(self.token)
        return self.fault(f"expected {wanted} ({role}), got {got}{hint}")

    def fault(self, message: str) -> ProgramError:
        # The place is in words, so it survives when a harness strips positions.
        return ProgramError(self.diagnostic(message + self.place, self.offsets[self.position]))
