import json
from contextlib import closing
from typing import Any

import attrs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from xmodel_harness.events import codec, log, plan, types
from xmodel_harness.events.errors import InputError, LogError
from xmodel_harness.events.writer import LogFile, LogWriter, is_being_written

KEY = plan.Key("m", "c", "t", 1)
REPLIES = [types.ReplyReceived(KEY, n, "model", f"réply {n}\n") for n in (1, 2, 3)]
LEAVES = {
    str: st.text(max_size=8),
    int: st.integers(-(2**63), 2**63 - 1),
    float: st.floats(allow_nan=False, allow_infinity=False),
    Any: st.none() | st.booleans() | st.text(max_size=3),
}


def values_of(kind):
    """Every field is drawn, also those with defaults."""
    arguments = getattr(kind, "__args__", ())
    origin = getattr(kind, "__origin__", None)
    if hasattr(kind, "__metadata__"):
        return values_of(origin)
    if kind in LEAVES:
        return LEAVES[kind]
    if attrs.has(kind) or kind is plan.Key:
        return st.builds(kind, **{n: values_of(t) for n, t in kind.__annotations__.items()})
    if origin is tuple and ... not in arguments:
        return st.tuples(*map(values_of, arguments))
    if origin is tuple:
        return st.lists(values_of(arguments[0]), max_size=2).map(tuple)
    if origin is dict:
        return st.dictionaries(LEAVES[str], values_of(arguments[1]), max_size=2)
    if arguments and not isinstance(arguments[0], str):
        return st.one_of(*map(values_of, arguments))
    return st.from_type(kind)


def write(path, events, end=log.START):
    with closing(LogFile(path)) as file:
        file.set_aside_tail(end)
        writer = LogWriter(file, end)
        for event in events:
            writer.append(event)
    return path.read_bytes()


@pytest.mark.parametrize("kind", codec.TYPES.values())
@settings(max_examples=25)
@given(data=st.data())
def test_events_round_trip_as_one_line(kind, data):
    event = data.draw(values_of(kind))
    line, end = log.encode(event, "now", log.START)
    assert log.decode(line, log.START) == (event, "now", end)
    assert len(line.decode().splitlines()) == 1
    assert json.loads(line).keys() >= {"format", "seq", "time", "type", "crc"}


def test_events_are_frozen():
    with pytest.raises(attrs.exceptions.FrozenInstanceError):
        REPLIES[0].content = ""


def test_a_log_cut_at_any_byte_keeps_every_whole_record(tmp_path):
    whole = write(tmp_path / "whole", REPLIES)
    for cut in range(whole.index(b"\n") + 1, len(whole) + 1):
        path = tmp_path / f"cut{cut}"
        path.write_bytes(whole[:cut])
        *_, (_, _, end) = log.read(path)
        assert path.read_bytes() == whole[:cut]
        write(path, REPLIES[:1], end)
        kept = whole[:cut].count(b"\n")
        assert [event for event, _, _ in log.read(path)] == [*REPLIES[:kept], REPLIES[0]]
        set_aside = b"".join(file.read_bytes() for file in tmp_path.glob(f"cut{cut}.torn-*"))
        assert set_aside == whole[:cut].rpartition(b"\n")[2]


def test_any_changed_byte_is_reported_with_its_line(tmp_path):
    path = tmp_path / "log"
    whole = write(path, REPLIES)
    for at in range(len(whole) - 1):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        line = whole[:at].count(b"\n") + 1
        with pytest.raises(LogError, match=f"line {line}:|log format 3"):
            list(log.read(path))


@pytest.mark.parametrize("order", [(0, 2), (0, 2, 1), (0, 0, 1)])
def test_a_missing_moved_or_doubled_line_is_reported(tmp_path, order):
    path = tmp_path / "log"
    lines = write(path, REPLIES).splitlines(keepends=True)
    path.write_bytes(b"".join(lines[n] for n in order))
    with pytest.raises(LogError, match="line 2:"):
        list(log.read(path))


def test_a_log_that_git_gave_crlf_still_opens(tmp_path):
    path = tmp_path / "log"
    path.write_bytes(write(path, REPLIES).replace(b"\n", b"\r\n"))
    assert [event for event, _, _ in log.read(path)] == REPLIES


def test_a_newer_format_is_refused_by_name(tmp_path):
    path = tmp_path / "log"
    path.write_bytes(write(path, REPLIES).replace(b'"format":2', b'"format":3'))
    with pytest.raises(LogError, match="format 3, but this release reads formats 1 to 2"):
        list(log.read(path))


def test_one_writer_at_a_time_and_any_number_of_readers(tmp_path):
    path = tmp_path / "log"
    write(path, REPLIES)
    with closing(LogFile(path)):
        assert is_being_written(path)
        assert len(list(log.read(path))) == 3
        with pytest.raises(InputError, match="locked"):
            LogFile(path)
    assert not is_being_written(path)
