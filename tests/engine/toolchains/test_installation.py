import os
import time

import pytest
from xmodel_harness.engine.toolchains.fingerprint import differences
from xmodel_harness.engine.toolchains.installation import LABEL, large_changes, survey
from xmodel_harness.events.types import Toolchain

CHANGES = {
    "an edit": (lambda lib: (lib / "deep/prelude").write_text("2"), True),
    "a new file": (lambda lib: (lib / "deep/new").touch(), True),
    "a removal": (lambda lib: (lib / "deep/prelude").unlink(), True),
    "bytecode": (lambda lib: (lib / "deep/__pycache__").mkdir(), False),
    "an upgrade of the harness": (lambda lib: (lib / "xmodel_harness-9.dist-info").mkdir(), False),
}


def fingerprint(lib):
    return {"c": Toolchain({LABEL + "tool": survey([lib], ()).mark})}


@pytest.mark.parametrize("size", [1, 50 << 30])
@pytest.mark.parametrize("change", CHANGES)
def test_a_change_shows_however_large_the_installation(tmp_path, size, change):
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep/prelude").write_text("1")
    with (tmp_path / "sparse.so").open("wb") as library:
        library.truncate(size)
    for path in (tmp_path, *tmp_path.rglob("*")):
        os.utime(path, (1e9, 1e9))
    before, began = fingerprint(tmp_path), time.time() - 1
    make, matters = CHANGES[change]
    make(tmp_path)
    now = fingerprint(tmp_path)
    assert bool(differences(before, now) or large_changes(before, now, began)) == matters


def test_a_fingerprint_that_recorded_no_installation_still_compares_equal(tmp_path):
    (tmp_path / "prelude").touch()
    assert not differences({"c": Toolchain({})}, fingerprint(tmp_path))
