"""Line breaking for both forms: a group stays on one line if it is short."""

from __future__ import annotations

_WIDTH = 80


class Group:
    """Items too long for one line. They go below `head`, indented."""

    def __init__(self, head: str, items: list[Group | str], separator: str, tail: str) -> None:
        self.head = head
        self.items = items
        self.separator = separator
        self.tail = tail


Layout = Group | str


def one_line(opening: str, items: list[Layout], separator: str, closing: str) -> str | None:
    words = [item for item in items if isinstance(item, str)]
    line = opening + f"{separator} ".join(words) + closing
    return line if len(words) == len(items) and (len(line) <= _WIDTH or not items) else None


def to_text(layout: Layout) -> str:
    pieces: list[str] = []

    def write(part: Layout, newline: str) -> None:
        if isinstance(part, str):
            pieces.append(part)
            return
        pieces.append(part.head)
        for index, item in enumerate(part.items):
            pieces.append((part.separator if index else "") + newline + "  ")
            write(item, newline + "  ")
        pieces.append(part.tail.replace("\n", newline))

    write(layout, "\n")
    return "".join(pieces)


def literal_text(value: int | None, unit_token: str) -> str:
    return unit_token if value is None else str(value).lower()
