import re

import pytest
from xmodel_harness.projections.analysis.noise import without_varying_parts

# One for each clue, with no other clue of its row.
STEADIED = {
    "1 failed in 0.03s": "1 failed",
    "ok (12 ms)": "ok",
    "ok (1 second)": "ok",
    "ok\t0.002s": "ok",
    "4.1 tests/s, 8.2 assertions/s": "",
    "duration_ms: 1.5": "duration_ms: ...",
    "Time: 0.01": "Time: ...",
    "--seed 42": "--seed ...",
    "Allocations: 2906": "Allocations: ...",
    "0x7ffd5e8c1a2c": "0x...",
    "table: 0x55d0c8": "table: 0x...",
    "Main@1b6d3586": "Main@...",
    f"<{'0f' * 16}>": "<...>",
    "#PID<0.95.0>": "#PID<...>",
    "'main' (77) panicked": "'main' panicked",
    "thread 77": "thread",
    "goroutine 7": "goroutine",
    "x in thread 77": "x in thread",
    "x in goroutine 7": "x in goroutine",
    "x started 140000000001": "x started",
    "==77==ERROR": "ERROR",
    "(node:77) Warning": "Warning",
    "[77] signal 11": "signal 11",
    "line 1:    77 Killed": "line 1: Killed",
    "ccA1b2C3.o": "cc.o",
    "prog-0a1b2c.o": "prog.o",
    "go-build123/b": "go-build/b",
    "ghc77_0": "ghc_0",
    "pytest-3/a": "pytest-/a",
    "rustcA1b2C3/a": "rustc/a",
    "RtmpA1b2C3/a": "Rtmp/a",
    "camlasm0a1b2c.s": "camlasm.s",
    "tmpa1b2c3d4": "tmp...",
}


@pytest.mark.parametrize(("text", "steady"), STEADIED.items())
def test_what_varies_is_found_by_each_clue(text, steady):
    assert without_varying_parts(text) == steady


@pytest.mark.parametrize("text", ["1 2 3\n-4.5e6\n", "[1, 2, 3]", "Hello, world!\n"])
def test_plain_output_runs_no_pattern(text, monkeypatch):
    with monkeypatch.context() as patch:
        patch.delattr(re, "sub")
        steady = without_varying_parts(text)
    assert steady == text
