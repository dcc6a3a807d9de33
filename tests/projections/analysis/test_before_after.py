"""`diagnostics RUN`, `compare A B` in words, and the table of an ablation."""

import json

from attrs import evolve
from run_builder import FAILED, GREEN, LOST, REPAIRED, events_of, plan_of, scores_of, write_log
from study import harness
from xmodel_harness.engine.runs.diagnosing import read_before_after, read_diagnostics
from xmodel_harness.events.cohort import Ablation, Stage
from xmodel_harness.events.plan import Key
from xmodel_harness.events.types import ReplyReceived, Toolchain
from xmodel_harness.projections.analysis.arms import arms_of
from xmodel_harness.projections.analysis.compare import compare_arms
from xmodel_harness.projections.render.ablation import ablation_tables
from xmodel_harness.projections.render.before_after import before_after_text

CODE = r"error: (\w+)"


def with_cohort(plan, name="a", **keys):
    return evolve(plan, cohorts=plan.cohorts | {name: evolve(plan.cohorts[name], **keys)})


def logged(folder, plan, stories, toolchain=None, **options):
    start, *rest = events_of(plan, stories, **options)
    return write_log(folder, [evolve(start, toolchains={"a": toolchain or Toolchain({})}), *rest])


def test_crashes_come_first_then_the_stubborn_each_with_its_smallest_program(tmp_path):
    stories = ["check:easy green"] * 4 + ["check:hard " * 3, "compiler_crash:boom green"]
    events = events_of(plan_of(["a"], 6, pattern=CODE), stories, shuffle=1)
    short = Key("m", "a", "t00002", 1)
    for number, event in enumerate(events):
        if isinstance(event, ReplyReceived) and event.conversation == short:
            events[number] = evolve(event, content="\x1b[31mx")
    run = write_log(tmp_path, events)
    records = json.loads(harness("diagnostics", run, "--json").stdout)
    counts = ("conversations", "blocked", "retried", "repaired", "repeated")
    assert [[each[key] for key in counts] for each in records] == [
        [1, 1, 1, 1, 0],
        [1, 3, 2, 0, 2],
        [4, 4, 4, 4, 0],
    ]
    assert (records[0]["error_class"], records[1]["signature"]) == ("compiler_crash", "hard")
    assert records[2]["smallest"]["program"] == "\x1b[31mx"
    assert list(read_diagnostics(run)[2].conversations.items())[2] == (short, 1)
    text = harness("diagnostics", run).stdout
    assert text.startswith("Compiler crashes\n") and "| \\x1b[31mx\n" in text


def test_two_runs_in_words(tmp_path):
    plan = with_cohort(plan_of(["a"], 12, pattern=CODE), stages=(Stage("parse", ("cc",)),))
    later = with_cohort(plan, spec="spec\nMind the gap.", stages=(Stage("parse", ("cc", "-O2")),))
    later = evolve(
        later,
        models={"m": evolve(plan.models["m"], temperature=1, deadline=5)},
        settings=evolve(plan.settings, show_expected=True, concurrency=1),
        tasks=plan.tasks | {"t00011": evolve(plan.tasks["t00011"], description="Edited.")},
    )
    before = [FAILED] * 8 + [GREEN, REPAIRED, FAILED, FAILED]
    after = [GREEN] * 8 + ["check:new " * 3, GREEN, LOST, GREEN]
    a = logged(tmp_path / "old", plan, before, Toolchain({"cc": "1"}, "cc 1\nsame"))
    b = logged(tmp_path / "new", later, after, Toolchain({"cc": "2"}, "cc 2\nsame"))
    change = read_before_after(a, b)
    assert [(each.kind, each.text) for each in change.differences] == [
        ("spec", "lines +1 -0; 4 bytes, now 18"),
        ("toolchain", 'stages[0].command was ["cc"], now ["cc", "-O2"]'),
        ("toolchain", "changed files: cc"),
        ("toolchain", 'version was "cc 1", now "cc 2"'),
        ("model", "temperature was 0.0, now 1.0"),
        ("settings", "show_expected was false, now true"),
        ("tasks", "edited, and so left out: t00011"),
    ]
    assert [(flip.task[-2:], flip.metric, flip.change) for flip in change.flips[7:]] == [
        ("07", "green", 1),
        ("08", "green", -1),
        ("09", "first_attempt", 1),
    ]
    assert [(each.signature, each.before, each.after) for each in change.shifts] == [
        ("bad", (25, 10), (0, 10)),
        ("new", (0, 10), (3, 10)),
    ]
    text = harness("compare", a, b).stdout
    assert "+Mind the gap." in text and "Green less often in B\n  a, 1 task: t00008\n" in text


def test_more_samples_or_turns_alone_make_nothing_grow_or_flip(tmp_path):
    a = logged(tmp_path / "a", plan_of(["a"], 2, max_turns=2), [REPAIRED, "parse parse"])
    b = logged(tmp_path / "b", plan_of(["a"], 2, samples=2), [REPAIRED] * 2 + [FAILED] * 2)
    text = before_after_text(read_before_after(a, b))
    assert "No task flipped." in text and "No diagnostic grew or shrank." in text
    assert "settings: samples was 1, now 2" in text


def test_an_ablation_says_what_each_section_adds():
    plan = with_cohort(plan_of(["other", "a", "x", "y", "z"], 20), spec="s" * 1000)
    for name, size in (("x", 600), ("y", 960), ("z", 800)):
        plan = with_cohort(plan, name, spec="s" * size, ablation=Ablation("a", name.upper()))
    stories = {"other": GREEN, "x": FAILED, "z": GREEN}
    half = [GREEN, FAILED]
    scores = scores_of(plan, lambda key: stories.get(key.cohort, half[int(key.task[1:]) % 2]))
    (table,) = ablation_tables(plan, compare_arms(arms_of(scores)))
    figures = [[cell.partition(" (")[0] for cell in row] for row in table.rows]
    assert figures == [
        ["X", "100", "-120", "+50.0", "+50.0", "helps"],
        ["Y", "10", "+0", "+0.0", "+0.0", "undecided"],
        ["Z", "50", "+120", "-50.0", "-50.0", "hurts"],
    ]
    low, high = map(float, table.rows[0][3].partition("(")[2].rstrip(")").split(" to "))
    assert 0 < low < 50 < high
