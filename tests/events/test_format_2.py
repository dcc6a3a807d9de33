"""Logs that release 0.2.0 wrote, which every release must read. Never record these anew.

`real-model` is SmolLM2-1.7B-Instruct under llama.cpp on the starter tasks, streamed, killed and
resumed. `scripted` has batches, a probe, looks, programs of several files and reasoning marks.
"""

import shutil

import pytest
from study import ROOT, Run, harness
from xmodel_harness.engine import api
from xmodel_harness.events.dialogue import messages, request_digest

FIXTURES = ROOT / "tests/fixtures/format-2"
NAMES = ["real-model", "scripted"]


@pytest.mark.parametrize("name", NAMES)
def test_it_replays_alone_to_the_same_scores(name, tmp_path):
    shutil.copy(FIXTURES / name / "events.jsonl", tmp_path)
    harness("replay", tmp_path, "--artifacts")
    assert (tmp_path / "scores.csv").read_bytes() == (FIXTURES / name / "scores.csv").read_bytes()
    assert "green" in Run(tmp_path).column("final_status")


@pytest.mark.parametrize("name", NAMES)
def test_each_request_is_rebuilt_as_it_was_sent(name):
    plan = api.scores(FIXTURES / name).plan
    sent, rebuilt = [], []
    for key, turns in api.conversations(FIXTURES / name):
        for number, turn in enumerate(turns):
            request = messages(plan, key, turns[:number])
            sent.append(turn.reply.request)
            rebuilt.append(request_digest(plan.cohorts[key.cohort], request))
    assert sent and rebuilt == sent
