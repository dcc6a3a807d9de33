"""Reads an answer into a draft, be it one document or a stream of events, whichever was asked for.

Only the body tells which it is, since gateways mislabel both.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from .complaints import complaint_in
from .dialects.interface import Dialect
from .documents import parse, table
from .draft import Draft
from .transport import NETWORK_ERRORS, Answer

REPLY_LIMIT = 16 << 20
STREAM_LIMIT = 16 * REPLY_LIMIT  # An event spends some 300 bytes on one token.
_KEEP_ALIVES = re.compile(rb"(?:\xef\xbb\xbf|\s++|:[^\r\n]*+[\r\n])*+")
_FIELDS = (b"data:", b"event:", b"id:", b"retry:", b":")
_ENOUGH_TO_TELL = 1024

OnData = Callable[[int], None]
"""Hears how many pieces of the reply have just arrived, which is 0 for a mere sign of life."""


class _TooLargeError(Exception):
    pass


class BrokenStreamError(ConnectionError):
    """A stream ended in good order, but before the reply did."""


def read_answer(answer: Answer, dialect: Dialect, on_data: OnData) -> Draft:
    """Never raises for a fault of the server or the network, which the draft records."""
    draft = Draft()
    try:
        start = _after_keep_alives(answer.chunks, on_data)
        if answer.is_ok and start.startswith(_FIELDS):
            _read_stream(draft, answer, chain([start], answer.chunks), dialect, on_data)
        else:
            body = bytearray(start)
            for chunk in _within(REPLY_LIMIT - len(start), answer.chunks):
                body += chunk
            draft = read_document(parse(body), answer.status, dialect)
            on_data(int(draft.has_begun))
    except _TooLargeError:
        draft.excess = f"the reply is over {REPLY_LIMIT >> 20} MiB"
    except RecursionError:
        draft.excess = "the reply's JSON is nested too deeply"
    except NETWORK_ERRORS as error:
        # Once a stream has given its finish reason, no more than its counts can be missing.
        if not _is_whole(draft):
            draft.break_off = error
    if not answer.is_ok and draft.complaint is None:
        return read_document(None, answer.status, dialect)
    return draft


def read_document(document: object, status: int, dialect: Dialect) -> Draft:
    draft = Draft(complaint=complaint_in(document, status))
    dialect.read(draft, document)
    if not draft.has_begun:
        draft.unreadable = str(document)
    return draft


def _after_keep_alives(chunks: Iterator[bytes], on_data: OnData) -> bytes:
    """Enough of the body to tell its kind, less the blank lines and comments before it."""
    start = b""
    for chunk in _within(REPLY_LIMIT, chunks):
        start += chunk
        padding = _KEEP_ALIVES.match(start)
        start = start[padding.end() :] if padding else start
        if len(start) >= (_ENOUGH_TO_TELL if start.startswith(b":") else len(b"event:")):
            break
        on_data(0)
    return start


def _within(limit: int, chunks: Iterable[bytes]) -> Iterator[bytes]:
    for chunk in chunks:
        limit -= len(chunk)
        if limit < 0:
            raise _TooLargeError
        yield chunk


def _read_stream(
    draft: Draft, answer: Answer, chunks: Iterable[bytes], dialect: Dialect, on_data: OnData
) -> None:
    answer.expect_many_pieces()
    length, has_begun = 0, False
    for data in _events(_within(STREAM_LIMIT, chunks)):
        if data.startswith(b"{"):
            event = parse(data)
            if isinstance(event, str):
                raise BrokenStreamError("an event of the stream is not JSON")
            dialect.read_event(draft, table(event))
        elif data.startswith(b"[DONE]"):
            draft.is_closed = True
        before, length = length, draft.length
        if length > REPLY_LIMIT:
            raise _TooLargeError
        if draft.is_closed or draft.complaint:
            answer.finish()
            break
        # A model that thinks in private has begun, and so read its prompt, long before any text.
        on_data(1 if length > before or draft.has_begun > has_begun else 0)
        has_begun = draft.has_begun
    if not _is_whole(draft):
        raise BrokenStreamError("the stream ended before the reply did")


def _is_whole(draft: Draft) -> bool:
    """A gateway may add a closing event to a stream that broke, but not the final counts."""
    if draft.finish_reason or draft.complaint:
        return True
    return draft.is_closed and draft.length_when_counted == draft.length


def _events(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The data of each server-sent event, which is empty for a comment."""
    data, rest = bytearray(), bytearray()
    after_return = False
    for chunk in chain(chunks, [b"\n\n"]):
        if after_return:
            chunk = chunk.removeprefix(b"\n")
        after_return = chunk.endswith(b"\r")
        for line in chunk.splitlines(keepends=True):
            if not line.endswith((b"\n", b"\r")):
                rest += line
                break
            if rest:
                line = bytes(rest) + line
                rest.clear()
            if line.startswith(b"data:"):
                data += line[5:]
            elif line[0] in b"\r\n":
                yield bytes(data).strip()
                data.clear()
        if len(data) + len(rest) > REPLY_LIMIT:
            raise _TooLargeError
