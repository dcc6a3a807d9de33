"""A real model's log in format 1, which every release must replay to the same scores.

SmolLM2-135M-Instruct under llama.cpp swept the suite, was killed halfway, and was resumed. Its
window was then enlarged for the conversations that had overflowed it. Never record this anew.
"""

import shutil

from study import ROOT, Run, harness

FIXTURE = ROOT / "tests/fixtures/format-1/real-model"


def test_it_replays_alone_to_the_same_scores(tmp_path):
    shutil.copy(FIXTURE / "events.jsonl", tmp_path)
    harness("replay", tmp_path, "--artifacts")
    run = Run(tmp_path)
    assert (tmp_path / "scores.csv").read_bytes() == (FIXTURE / "scores.csv").read_bytes()
    assert (run.status, len(run.rows)) == ("ok", 120)
    assert {event["origin"] for event in run.events("reply_received")} == {"model"}
    assert len(list(tmp_path.glob("per_cohort/*/*/*_response.json"))) == len(run.checks())


def test_it_can_be_reported_and_compared(tmp_path):
    harness("report", FIXTURE, "--out", tmp_path / "report.html")
    assert "smollm2" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "first_attempt" in harness("compare", FIXTURE).stdout
