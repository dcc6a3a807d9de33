"""The JSON form.

It is read token by token, not by `json.loads`, so that a misplaced bracket is reported as it is
in the other form: with the node and the definition that it is in.
"""

from __future__ import annotations

from .layout import Group, Layout, literal_text, one_line, to_text
from .reader import Reader, node_hint, one_of, quote
from .syntax import SCHEMA, SORTS, Field, Literal, Tree, header, node_title

_UNIT = "null"
_STRING_STOPS = '"\\\n'
_NESTING = {"{": 1, "[": 1, "}": -1, "]": -1}


def read(source: bytes, file_name: str = "", sort: str = "module") -> Tree:
    return _JsonReader(source, file_name).read(sort)


def write(tree: Tree) -> str:
    return to_text(_object("", tree))


def _string(token: str) -> str | None:
    if len(token) < 2 or token[0] != '"' or token[-1] != '"':
        return None
    if "\\" not in token:
        return token[1:-1]
    import json  # escapes are rare, and the import is not free

    try:
        return json.loads(token)
    except ValueError:
        return None


class _JsonReader(Reader):
    punctuation = '[]{}:,"'
    unit_token = _UNIT

    def token_end(self, start: int) -> int:
        """A string that does not close ends with its line."""
        text = self.text
        if text[start] != '"':
            return super().token_end(start)
        end = self.next_of(_STRING_STOPS, start + 1)
        while text.startswith("\\", end) and text[end + 1 : end + 2] not in ("", "\n"):
            end = self.next_of(_STRING_STOPS, end + 2)
        return end + 1 if text.startswith('"', end) else end

    def diagnostic(self, message: str, offset: int) -> str:
        line = self.text.count("\n", 0, offset) + 1
        column = offset - self.text.rfind("\n", 0, offset)
        return (
            f"Error: schema/parse error in {self.file_name}: json: {message}"
            f" at line {line} column {column}"
        )

    def name_text(self) -> str | None:
        return _string(self.token)

    def node(self, sort: str, role: str) -> Tree:
        family = SORTS[sort]
        if not self.accept("{"):
            hint = node_hint(sort) if self.token == "[" else ""  # as in ["+", 1, 2]
            raise self.expected(f"{family.noun} as an object", role, hint)
        if self.token != "}" and self.name_text() is None:
            raise self.expected("a field name in double quotes", role)
        if sort == "def" and (name_position := self.find("name")):
            self.enter_definition(_string(self.tokens[name_position]))
        tag = self.tag(sort, role)
        title = node_title(sort, tag)
        fields = {field.key: field for field in family.nodes[tag]}
        if family.tag_key:
            fields[family.tag_key] = Field(family.tag_key, "tag")
        values: Tree = {}
        while self.token != "}":
            if values and not self.accept(","):
                raise self.expected("`,` or `}`", f"end of {title}")
            field = self.key(fields, values, title)
            values[field.key] = self.field(field, f"`{field.key}` of {title}")
        for key in fields:
            if key not in values:
                raise self.fault(f"missing field `{key}` (of {title})")
        self.position += 1
        return family.build(tag, values)

    def find(self, key: str) -> int | None:
        """Look ahead for a value of the object just opened, as keys come in any order."""
        depth = 0
        for position in range(self.position, len(self.tokens) - 2):
            token = self.tokens[position]
            depth += _NESTING.get(token, 0)
            if depth < 0:
                break
            if depth == 0 and self.tokens[position + 1] == ":" and _string(token) == key:
                return position + 2
        return None

    def tag(self, sort: str, role: str) -> str:
        family = SORTS[sort]
        tags = list(family.nodes)
        if family.tag_key is None:
            return tags[0]
        role = f"tag of {family.noun}, {role}"
        position = self.find(family.tag_key)
        if position is None:
            raise self.fault(f"missing field `{family.tag_key}` ({role}){node_hint(sort)}")
        tag = _string(self.tokens[position])
        if tag is None or tag not in tags:
            self.position = position
            raise self.expected(one_of(tags), role, node_hint(sort))
        return tag

    def key(self, fields: dict[str, Field], seen: Tree, title: str) -> Field:
        key = self.name_text()
        if key is None:
            raise self.expected("a field name in double quotes", f"next field of {title}")
        if key in seen:
            raise self.fault(f"duplicate field `{key}` (of {title})")
        if key not in fields:
            raise self.fault(f"unknown field {quote(key)} ({title} has {one_of(list(fields))})")
        self.position += 1
        self.expect(":", f"after `{key}` of {title}")
        return fields[key]

    def field(self, field: Field, role: str) -> object:
        if field.sort == "tag":
            self.position += 1  # `tag` has checked it
            return None
        if field.sort == "header":
            self.header_value(field.key, role)
            return header()[field.key]
        return self.items(field.sort, role) if field.many else self.value(field.sort, role)

    def header_value(self, key: str, role: str) -> None:
        if key == "imports":
            self.expect("[", role)
            self.expect("]", f"{role} must be empty")
        elif self.name_text() == SCHEMA:
            self.position += 1
        else:
            raise self.expected(f'`"{SCHEMA}"`', role)

    def items(self, sort: str, role: str) -> list[Tree | str | Literal]:
        self.expect("[", f"start of {role}")
        items: list[Tree | str | Literal] = []
        while not self.accept("]"):
            if items and not self.accept(","):
                raise self.expected("`,` or `]`", f"end of {role}")
            items.append(self.value(sort, role))
        return items


def _value(prefix: str, value: Tree | list[Tree | str] | str | Literal) -> Layout:
    if isinstance(value, dict):
        return _object(prefix, value)
    if isinstance(value, list):
        items = [_value("", item) for item in value]
        return one_line(prefix + "[", items, ",", "]") or Group(prefix + "[", items, ",", "\n]")
    # No name holds a character that JSON escapes.
    return prefix + (f'"{value}"' if isinstance(value, str) else literal_text(value, _UNIT))


def _object(prefix: str, tree: Tree) -> Layout:
    items = [_value(f'"{key}": ', value) for key, value in tree.items()]
    return one_line(prefix + "{", items, ",", "}") or Group(prefix + "{", items, ",", "\n}")
