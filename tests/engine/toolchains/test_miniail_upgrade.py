"""A run that release 0.1.0 made with the bundled compiler can go on with today's."""

import json

from study import ROOT
from xmodel_harness.engine.toolchains.fingerprint import content_hash, differences, files_under
from xmodel_harness.events.types import Toolchain

LABEL = "{ail} sources"


def test_only_the_sources_of_that_release_pass_for_todays():
    with (ROOT / "tests/fixtures/format-1/real-model/events.jsonl").open() as log:
        released = json.loads(next(log))["toolchains"]["json"]["hashes"][LABEL]
    sources = ROOT / "master/miniail"
    today = content_hash(list(files_under(sources, ())), sources)

    def change(before, now):
        return differences(*({"json": Toolchain({LABEL: each}, "")} for each in (before, now)))

    assert not change(released, today), (
        f"If miniail still judges every program alike, put {today} in _SAME_MINIAIL. "
        "If not, remove that and this test."
    )
    assert change("edited", today) and change(released, "edited")
