"""Putting conversations back in the plan's order, without holding them in memory."""

from collections.abc import Iterable, Iterator
from tempfile import TemporaryFile


def in_order(items: Iterable[tuple[int, bytes]]) -> Iterator[tuple[int, bytes]]:
    """Sort numbered items by way of a temporary file. All are taken in before this returns."""
    shelf = TemporaryFile()  # noqa: SIM115 (the iterator below closes it)
    places = sorted((number, shelf.tell(), shelf.write(data)) for number, data in items)

    def read_back() -> Iterator[tuple[int, bytes]]:
        with shelf:
            for number, offset, size in places:
                shelf.seek(offset)
                yield number, shelf.read(size)

    return read_back()
