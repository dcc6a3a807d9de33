"""The S-expression form."""

from __future__ import annotations

from .layout import Group, Layout, literal_text, one_line, to_text
from .reader import END, Reader, is_name, node_hint, one_of
from .syntax import BARE_TAGS, SORTS, Field, Literal, Tree, header, node_title

_UNIT = "()"


def read(source: bytes, file_name: str = "", sort: str = "module") -> Tree:
    return _AilxReader(source, file_name).read(sort)


def write(tree: Tree, sort: str = "module") -> str:
    return to_text(_node(tree, sort))


class _AilxReader(Reader):
    punctuation = "();"
    comment_mark = ";"
    unit_token = _UNIT

    def token_end(self, start: int) -> int:
        if self.text[start] == self.comment_mark:
            return self.next_of("\n", start)
        if self.text.startswith(_UNIT, start):
            return start + len(_UNIT)
        return super().token_end(start)

    def diagnostic(self, message: str, offset: int) -> str:
        return f"parse error: {message} at byte {len(self.text[:offset].encode())}"

    def name_text(self) -> str | None:
        return None if self.token in ("(", ")", _UNIT, END) else self.token

    def node(self, sort: str, role: str) -> Tree:
        family = SORTS[sort]
        tag = self.tag(sort, role)
        title = node_title(sort, tag)
        if sort == "def":
            self.enter_definition(self.token)
        values = header()
        for field in family.nodes[tag]:
            if field.sort != "header":
                values[field.key] = self.field(field, title)
        if tag not in BARE_TAGS:
            self.expect(")", f"end of {title}")
        return family.build(tag, values)

    def tag(self, sort: str, role: str) -> str:
        family = SORTS[sort]
        if "lit" in family.nodes and self.at_literal():
            return "lit"
        if "var" in family.nodes and is_name(self.token):
            return "var"
        if not self.accept("("):
            raise self.expected(family.noun, role)
        tags = [tag for tag in family.nodes if tag not in BARE_TAGS]
        for tag in tags:
            if self.accept(tag):
                return tag
        raise self.expected(one_of(tags), f"tag of {family.noun}, {role}", node_hint(sort))

    def field(self, field: Field, title: str) -> object:
        role = f"`{field.key}` of {title}"
        if field.labelled and not (self.accept("(") and self.accept(field.key)):
            raise self.expected(f"`({field.key} ...)`", f"next field of {title}")
        value = self.items(field.sort, role) if field.many else self.value(field.sort, role)
        if field.labelled:
            self.expect(")", f"end of {role}")
        return value

    def items(self, sort: str, role: str) -> list[Tree | str | Literal]:
        items: list[Tree | str | Literal] = []
        while self.token not in (")", END):
            items.append(self.value(sort, role))
        return items


def _node(tree: Tree, sort: str) -> Layout:
    tag = SORTS[sort].tag_of(tree)
    if tag == "lit":
        return literal_text(tree["value"], _UNIT)
    if tag == "var":
        return tree["name"]
    parts: list[Layout] = []
    for field in SORTS[sort].nodes[tag]:
        if field.sort != "header":
            values = tree[field.key] if field.many else [tree[field.key]]
            items = [v if field.sort == "name" else _node(v, field.sort) for v in values]
            parts += [_parenthesise(field.key, items)] if field.labelled else items
    return _parenthesise(tag, parts)


def _parenthesise(word: str, items: list[Layout]) -> Layout:
    if line := one_line("(", [word, *items], "", ")"):
        return line
    if items and isinstance(items[0], str) and is_name(items[0]):
        return Group(f"({word} {items[0]}", items[1:], "", ")")
    return Group(f"({word}", items, "", ")")
