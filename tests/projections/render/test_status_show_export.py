import csv
import io
import json

from attrs import evolve
from run_builder import (
    GREEN,
    LOST,
    REPAIRED,
    by_chance,
    events_of,
    folded,
    plan_of,
    replay_of,
    scores_of,
    task,
)
from xmodel_harness.events.model import Usage
from xmodel_harness.events.task import Case
from xmodel_harness.events.types import ReplyReceived, Step, SweepStopped
from xmodel_harness.projections.render.export import conversation_rows, turn_rows, write_rows
from xmodel_harness.projections.render.show import conversation_text
from xmodel_harness.projections.render.status import status_text


def written(rows, format):
    out = io.StringIO()
    write_rows(rows, format, out)
    return out.getvalue()


def test_status_tells_work_to_do_from_work_lost():
    scores = scores_of(plan_of(["a"], mock={}), [GREEN, "parse context_limit", LOST, "..."])
    running = status_text(scores, running=True)
    assert running.startswith("Scripted replies")
    assert "running: 2 of 4 conversations measured\n" in running
    assert "not measured: api_failure: auth (x1)\n" in running
    assert running.splitlines()[-1].split() == ["a", "1", "1", "1", "1", "240"]
    scores.stop = SweepStopped("interrupted")
    stopped = status_text(scores, running=False)
    assert "incomplete: 2 of 4" in stopped
    assert "auth (x1)\nstopped: interrupted; `resume` goes on\n" in stopped


def test_show_gives_each_reply_and_its_feedback_as_plain_text():
    plan = plan_of(["a"], 1, mock={})
    events = events_of(plan, [REPAIRED], content="\x1b[2J\n== turn 9: green", stderr="oops")
    ((key, turns),) = replay_of(events).conversations()
    text = conversation_text(plan, key, turns, folded(events).rows[key])
    assert [line for line in text.splitlines() if line.startswith("==")] == [
        "== turn 1: parse (120 tokens)",
        "== turn 2: green (120 tokens)",
    ]
    for part in ("Scripted", "Solve t00000.", "\\x1b[2J", "feedback:\n    parse: oops"):
        assert part in text


def test_show_gives_no_tokens_for_imported_replies():
    plan = evolve(plan_of(["a"], 1, max_turns=1), imported={"m": {"t00000": ("x",)}})
    events = [
        evolve(event, origin="import", usage=Usage()) if isinstance(event, ReplyReceived) else event
        for event in events_of(plan, [GREEN])
    ]
    ((key, turns),) = replay_of(events).conversations()
    text = conversation_text(plan, key, turns, folded(events).rows[key])
    assert "green: 1 turn\n" in text and "== turn 1: green (imported)" in text
    assert "token" not in text


def test_conversation_rows_leave_the_unknown_empty():
    plan = plan_of(["a"], [task("t1", meta={"level": -1}), task("t2")])
    scores = scores_of(plan, [REPAIRED, "parse " + LOST], cost=0.25)
    repaired, lost = csv.DictReader(io.StringIO(written(conversation_rows(scores), "csv")))
    names = ("green", "first_attempt_green", "repaired", "turns_to_green", "cost", "meta_level")
    assert [repaired[name] for name in names] == ["true", "false", "true", "2", "0.5", "-1"]
    assert [lost[name] for name in names] == ["", "false", "", "", "0.25", ""]
    assert lost["cause"] == "auth"


def test_turn_rows_keep_text_exactly_in_jsonl_and_disarm_it_in_csv():
    events = events_of(plan_of(["a"], 1), [REPAIRED], content="=1\u2028\n", stderr="error: 'x'")
    failed, green = map(json.loads, written(turn_rows(replay_of(events)), "jsonl").splitlines())
    assert (failed["turn"], failed["green"], failed["diagnostic"]) == (1, False, "error: '_'")
    assert (green["program"], green["feedback"], green["cost"]) == ("=1\u2028\n", None, None)
    first, _ = csv.DictReader(io.StringIO(written(turn_rows(replay_of(events)), "csv")))
    assert first["program"] == "'=1\\u2028\n"


def test_export_gives_the_share_of_cases_only_where_all_were_run():
    for all_cases, share in ((False, None), (True, 0.5)):
        plan = plan_of(["a"], [task("t", cases=(Case("2"),))], all_cases=all_cases, max_turns=1)
        events = events_of(plan, ["output"])
        steps = (Step("run", case=0, failed=True), Step("run", case=1))
        events[-2] = evolve(events[-2], steps=steps, passed_over=2)
        (row,), (turn,) = conversation_rows(folded(events)), turn_rows(replay_of(events))
        assert row["share_of_cases_passed"] == turn["share_of_cases_passed"] == share
        assert (row["passed_over_turns"], turn["passed_over"], row["imported"]) == (1, 2, False)


def test_no_rows_still_have_a_header():
    events = events_of(plan_of(["a"], 1), ["..."])
    (header,) = written(turn_rows(replay_of(events)), "csv").splitlines()
    assert header.startswith("model,cohort,task_id,sample,turn,")


def test_turn_rows_come_in_the_plan_s_order():
    plan = plan_of(samples=2)
    plain, shuffled = (events_of(plan, by_chance, shuffle=seed) for seed in (None, 1))
    assert list(turn_rows(replay_of(shuffled))) == list(turn_rows(replay_of(plain)))
