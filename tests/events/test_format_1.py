"""Logs that release 0.1.0 wrote, which every release must read. Never record these anew.

`real-model` is SmolLM2-135M-Instruct under llama.cpp on the suite: killed halfway, resumed, and
resumed again with a larger window. The others ran `study` on scripted replies, and between them
hold every event type and field. `requests.json` has each `request.json` of that release.
"""

import json
import shutil

import pytest
from fake_provider import FakeProvider, completion
from study import ROOT, Run, harness
from xmodel_harness.engine import api
from xmodel_harness.events import log

FIXTURES = ROOT / "tests/fixtures/format-1"
SCRIPTED = ("resumed", "budget-stop", "mock")


def copied(name, folder):
    (folder / name).mkdir()
    shutil.copy(FIXTURES / name / "events.jsonl", folder / name)
    return Run(folder / name)


def requests_of(run):
    paths = run.folder.glob("per_cohort/**/*request.json")
    return {str(path.relative_to(run.folder)): json.loads(path.read_bytes()) for path in paths}


def recorded_requests(name):
    return json.loads((FIXTURES / name / "requests.json").read_bytes())


@pytest.mark.parametrize("name", ["real-model", *SCRIPTED])
def test_it_replays_alone_to_the_same_scores_and_requests(name, tmp_path):
    run = copied(name, tmp_path)
    harness("replay", run, "--artifacts")
    assert (run.folder / "scores.csv").read_bytes() == (FIXTURES / name / "scores.csv").read_bytes()
    if name in SCRIPTED:
        assert requests_of(run) == recorded_requests(name)


@pytest.mark.parametrize("name", ["real-model", *SCRIPTED])
def test_it_can_be_reported_and_compared(name, tmp_path):
    page = api.report(FIXTURES / name, tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(task in page for task in api.scores(FIXTURES / name).plan.tasks)
    assert any(each.metric == "green" and each.tasks for each in api.compare(FIXTURES / name))


def test_it_is_resumed_in_the_new_format_with_its_old_bytes_untouched(tmp_path):
    run = copied("budget-stop", tmp_path)
    before = run.log.read_bytes()
    with FakeProvider(completion("#!/bin/sh\necho ok\n")) as server:
        flags = ("--base-url", server.url, "--token-budget", 10**6, "--retry-all")
        harness("resume", run, *flags, "--here", FIXTURES / "study")
    assert run.log.read_bytes().startswith(before) and run.status == "ok"
    assert [event["format"] for event in run.events() if "format" in event] == [1, log.FORMAT]
    assert requests_of(run).items() >= recorded_requests("budget-stop").items()
    # That release filled in no title, and one run keeps to one prompt.
    assert any("{title}" in str(request.body) for request in server.requests)


def test_its_replies_are_reused_whatever_the_markers_of_reasoning_are_today(tmp_path):
    flags = ("--task", "thinker", "--task", "double", "--cohort", "plain", "--token-budget", 0)
    reuse = ("--reuse", FIXTURES / "resumed", "--out", tmp_path)
    run = Run(harness("run", FIXTURES / "study", *flags, *reuse).stdout.strip())
    assert run.column("turns_to_green") == ["2", "2", "3", "3"]
    assert requests_of(run).items() <= recorded_requests("resumed").items()
