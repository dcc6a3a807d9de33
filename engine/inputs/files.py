"""Users' files as text, JSON or TOML, within stated limits."""

import io
import json
import os
import re
import tomllib
import zlib
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, cast

from ...events.errors import InputError

MB = 1 << 20
TEXT_LIMIT = 8 * MB  # An experiment file, a spec, a reference, or a file of a cohort.
TASK_LIMIT = 64 * MB
MOCK_LIMIT = 256 * MB
DOCUMENT_LIMIT = 256 * MB  # A file of records that is one JSON value, and so is read whole.
RECORDS_LIMIT = 2048 * MB  # A file with a record on each line, once it is unpacked.
MAX_LINES = 5_000_000
_GZIP = b"\x1f\x8b"
MAX_NESTING = 64


def read_bytes(path: Path, limit: int) -> bytes:
    with _reading(path), path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size  # A pipe has none.
        if size > limit or len(data := file.read(-1 if size else limit + 1)) > limit:
            raise _too_large(str(path), limit)
    return data


def read_text(path: Path) -> str:
    """The same text whether or not it was saved with a byte order mark or CRLF."""
    with _reading(path):
        return io.TextIOWrapper(io.BytesIO(read_bytes(path, TEXT_LIMIT)), "utf-8-sig").read()


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    with _parsing(str(path), "TOML", text):
        return tomllib.loads(text)


def read_json(path: Path, limit: int) -> Any:
    return _parse_json(read_bytes(path, limit), str(path))


def read_records(path: Path, decimals: type[float | str] = float) -> Iterator[tuple[str, Any]]:
    """The values of a JSONL file or of a JSON array, gzipped or not, each with where it is."""
    with _reading(path), _unpacked(path) as file:
        lines = _lines(file, path)
        if (first := next(lines, None)) is None:
            return
        number, line = first
        if not line.lstrip().startswith("[") and line.rstrip().endswith("}"):
            for number, line in chain([first], lines):
                where = f"{path} line {number}"
                if len(line) > TASK_LIMIT:
                    raise _too_large(where, TASK_LIMIT)
                yield where, _parse_json(line, where, decimals)
            return
        text = "\n" * (number - 1) + line + file.read(DOCUMENT_LIMIT + 1 - len(line))
    if len(text) > DOCUMENT_LIMIT:
        raise _too_large(str(path), DOCUMENT_LIMIT)
    document = _parse_json(text, str(path), decimals)
    if isinstance(document, list):
        for number, value in enumerate(cast(list[Any], document), 1):
            yield f"{path} item {number}", value
    else:
        yield str(path), document


@contextmanager
def _unpacked(path: Path) -> Generator[io.TextIOWrapper]:
    with path.open("rb") as stored:
        file = stored
        if stored.peek(2).startswith(_GZIP):
            from gzip import GzipFile

            file = GzipFile(fileobj=stored)
        yield io.TextIOWrapper(file, json.detect_encoding(file.peek(4)[:4]))


def _lines(file: io.TextIOWrapper, path: Path) -> Iterator[tuple[int, str]]:
    """Those that are not blank, with their numbers."""
    size = 0
    for number, line in enumerate(iter(lambda: file.readline(DOCUMENT_LIMIT + 1), ""), 1):
        size += len(line)
        if size > RECORDS_LIMIT:
            raise _too_large(str(path), RECORDS_LIMIT)
        if number > MAX_LINES:
            raise InputError(f"{path}: longer than the limit of {MAX_LINES:,} lines. Split it.")
        if not line.isspace():
            yield number, line


def _parse_json(data: bytes | str, where: str, decimals: type[float | str] = float) -> Any:
    with _parsing(where, "JSON", data):
        return json.loads(data, object_pairs_hook=_without_repeats, parse_float=decimals)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table = dict(pairs)
    if len(table) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key `{key}` is given twice")
    return table


@contextmanager
def _reading(path: Path) -> Generator[None]:
    try:
        yield
    except OSError as error:
        reason = error.strerror or error
        raise InputError(f"{path}: cannot be read ({reason}). Check the path.") from error
    except UnicodeDecodeError as error:
        raise _not_utf8(str(path), error) from error
    except (EOFError, zlib.error) as error:
        raise InputError(f"{path}: the gzip file is damaged ({error}). Fetch it again.") from error
    except ValueError as error:
        raise InputError(f"{path}: cannot be read ({error}). Check the path.") from error


@contextmanager
def _parsing(where: str, language: str, source: bytes | str) -> Generator[None]:
    try:
        yield
    except RecursionError:
        raise InputError(f"{where}: nested deeper than the limit of {MAX_NESTING}.") from None
    except UnicodeDecodeError as error:
        raise _not_utf8(where, error) from error
    except ValueError as error:
        problem = f"not valid {language}: {error}.{_quotation(source, error)}"
        raise InputError(f"{where}: {problem} Correct it.") from error


def _quotation(source: bytes | str, error: ValueError) -> str:
    """The text at fault, escaped, since a curly quote or no-break space looks like any other."""
    found = re.search(r"line (\d+),? column (\d+)", str(error))
    text = error.doc if isinstance(error, json.JSONDecodeError) else source
    if not text.strip():
        return " It is empty."
    if found is None or isinstance(text, bytes):
        return ""
    line, column = int(found[1]), int(found[2])
    excerpt = text.split("\n", line)[line - 1][max(column - 30, 0) : column + 30].strip()
    return f" It reads {excerpt!a}."


def _not_utf8(where: str, error: UnicodeDecodeError) -> InputError:
    return InputError(f"{where}: not UTF-8 text (at byte {error.start}). Save it as UTF-8.")


def _too_large(where: str, limit: int) -> InputError:
    return InputError(f"{where}: larger than the limit of {limit // MB} MB. Make it smaller.")
