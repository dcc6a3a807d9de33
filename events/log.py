"""The log's format, and reading it. Readers take no lock and never repair.

Each line is one JSON object: `seq`, `time`, `type`, the event's fields and last `crc`, a CRC-32
of the bytes before it that runs on from the previous line. The newline completes a record.
A line that opens with `format` sets it for all that follow, so an old log can be resumed.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from zlib import crc32

import orjson
from attrs import define

from .codec import Json, fields_to_write, from_json, to_bytes
from .errors import LogError
from .migration import from_format_1
from .types import Event

FORMAT = 2
LOG_NAME = "events.jsonl"
OPENING = b'{"format":'
_VERSION = re.compile(rb'\{\s*"format":\s*(\d{1,9})\b')
_READ_AHEAD = 1 << 18
_SEAL = b',"crc":"%08x"}'
_SEAL_LENGTH = len(_SEAL % 0)
# JSON allows these raw, but some readers would take them for the end of a line.
_LINE_BREAKS = {char.encode(): b"\\u%04x" % ord(char) for char in "\x85\u2028\u2029"}


@define
class Position:
    """The end of a record: its number (which is its line's), the running checksum, the offset.

    `format` is the one that the record was written in.
    """

    seq: int = 0
    crc: int = 0
    offset: int = 0
    format: int = 0


START = Position()

Record = tuple[Event, str, Position]
"""An event, its time, and the end of its line."""


def encode(event: Event, time: str, after: Position) -> tuple[bytes, Position]:
    """The line that follows `after`, and the position at its end."""
    seq = after.seq + 1
    version = {} if after.format == FORMAT else {"format": FORMAT}
    body = to_bytes({**version, "seq": seq, "time": time, **fields_to_write(event)})[:-1]
    if not body.isascii():
        for raw, escaped in _LINE_BREAKS.items():
            body = body.replace(raw, escaped)
    crc = crc32(body, after.crc)
    line = body + _SEAL % crc + b"\n"
    return line, Position(seq, crc, after.offset + len(line), FORMAT)


def decode(line: bytes, after: Position) -> Record:
    """Read a whole line. Raises ValueError if it is not the one that follows `after`."""
    sealed = line.rstrip(b"\r\n")
    crc = crc32(sealed[:-_SEAL_LENGTH], after.crc)
    if not sealed.endswith(_SEAL % crc):
        raise ValueError("checksum mismatch, so this line was changed or one before it is missing")
    fields: Json = orjson.loads(sealed)
    end = Position(after.seq + 1, crc, after.offset + len(line), fields.get("format", after.format))
    try:
        if fields["seq"] != end.seq:
            raise ValueError(f"the record is numbered {fields['seq']}")
        if end.format == 1:
            from_format_1(fields)
        return from_json(fields), fields["time"], end
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"not an event of format {end.format} ({error!r})") from error


def log_path(run: Path) -> Path:
    """The log of a run, given its folder or the log itself."""
    path = run if run.is_file() else run / LOG_NAME
    if not path.is_file():
        raise LogError(f"{run}: no {LOG_NAME} here. Name the folder that `run` printed.")
    return path


def read(path: Path, after: Position = START) -> Iterator[Record]:
    """Every whole record. An unfinished last line is passed over; other damage raises."""
    with path.open("rb", _READ_AHEAD) as file:
        file.seek(after.offset)
        for line in file:
            if not line.endswith(b"\n"):
                break
            if after.seq == 0 or line.startswith(OPENING):
                _refuse_unknown_format(path, line, after.seq + 1)
            try:
                record = decode(line, after)
            except ValueError as error:
                raise damaged(path, after.seq + 1, str(error)) from error
            _, _, after = record
            yield record
    if after.seq == 0:
        raise LogError(f"{path}: holds no whole record, so nothing was spent. Start a new run.")


def damaged(path: Path, line: int, problem: str) -> LogError:
    return LogError(
        f"{path} line {line}: {problem}. Nothing was changed; restore the file from a copy."
    )


def _refuse_unknown_format(path: Path, line: bytes, number: int) -> None:
    # Asked before the checksum, which a later format may compute in another way.
    if found := _VERSION.match(line):
        if not 1 <= int(found[1]) <= FORMAT:
            raise LogError(
                f"{path}: written in log format {int(found[1])}, but this release reads formats 1 "
                f"to {FORMAT}. Upgrade to a newer xmodel-harness."
            )
    elif number == 1:
        problem = "not the start of a log. Name a run's folder, or restore its log from a copy."
        raise LogError(f"{path} line 1: {problem}")
