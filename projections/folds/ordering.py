"""Putting conversations back in the plan's order, without holding them in memory."""

from collections.abc import Iterable, Iterator
from tempfile import TemporaryFile


def in_order(items: Iterable[tuple[int, bytes]]) -> Iterator[tuple[int, bytes]]:
    """Sort numbered items by way of a temporary file. All are taken in before this returns."""
    spool = TemporaryFile()  # noqa: SIM115 (the iterator below closes it)
    places = sorted((number, spool.tell(), spool.write(data)) for number, data in items)

    def read_back() -> Iterator[tuple[int, bytes]]:
        with spool:
            for number, offset, size in places:
                spool.seek(offset)
                yield number, spool.read(size)

    return read_back()
