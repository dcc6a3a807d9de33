import csv
import io
import subprocess
import sys

import pytest
from attrs import evolve
from run_builder import (
    FAILED,
    GREEN,
    LOST,
    REPAIRED,
    by_chance,
    duel,
    events_of,
    folded,
    plan_of,
    scores_of,
    task,
)
from xmodel_harness.events.model import Price, Usage
from xmodel_harness.events.plan import Key
from xmodel_harness.events.task import Case
from xmodel_harness.events.types import (
    ReplyReceived,
    SettingsChanged,
    SweepStarted,
    SweepStopped,
)
from xmodel_harness.projections.render.outputs import write_outputs
from xmodel_harness.projections.render.scores_csv import scores_csv
from xmodel_harness.projections.render.summary import headline, summary_md

MIXED = [GREEN, "parse check green", "check parse parse", "output budget_abort"]


def test_scores_csv_has_the_original_form():
    assert scores_csv(scores_of(plan_of(["a"]), MIXED)) == (
        "cohort,task_id,first_attempt_green,turns_to_green,prompt_tokens,completion_tokens,"
        "error_classes,final_status\n"
        "a,t00000,true,1,100,20,,green\n"
        "a,t00001,false,3,300,60,check;parse,green\n"
        "a,t00002,false,INF,300,60,check;parse,turn_limit\n"
        "a,t00003,false,INF,100,20,output,budget_abort\n"
    )


def test_scores_csv_names_model_and_sample_once_there_are_several():
    scores = scores_of(plan_of(["a"], 1, ['=x,"y"'], samples=2), [GREEN, "..."])
    header, *rows = csv.reader(io.StringIO(scores_csv(scores)))
    assert header[-3:] == ["final_status", "model", "sample"]
    assert [row[-3:] for row in rows] == [
        ["green", '\'=x,"y"', "1"],
        ["unfinished", '\'=x,"y"', "2"],
    ]


def test_the_original_bullets_count_by_conversation_and_break_ties_by_the_last_name():
    summary = summary_md(duel(MIXED, [LOST] * 4))
    assert (
        "## Cohort: a\n\n- tasks: 4\n- reached green: 2\n- first-attempt green: 1\n"
        "- mean turns-to-green (green-only): 2.00\n- total prompt tokens: 800\n"
        "- total completion tokens: 160\n- most common error class: parse (x2)\n\n"
    ) in summary
    assert "- mean turns-to-green (green-only): n/a\n" in summary
    assert "- most common error class: (none)\n" in summary


def row_of(summary, title, name="a"):
    section = summary.split(f"## {title}\n")[1].split("\n## ")[0]
    (line,) = (line for line in section.splitlines() if line.startswith(f"| {name} |"))
    return [cell.strip() for cell in line.split("|")[2:-1]]


def test_figures_average_each_task_first_and_leave_out_the_unmeasured():
    stories = [GREEN, REPAIRED, FAILED, GREEN, "truncated " + LOST, "budget_abort"]
    summary = summary_md(scores_of(plan_of(["a"], 2, samples=3), stories, cost=0.5))
    measured, *rates = row_of(summary, "Rates")
    assert measured == "4 of 6"
    # The first attempt of the lost conversation was checked, so it counts.
    assert [rate.split()[0] for rate in rates] == ["83%", "42%", "50%", "78%"]
    assert row_of(summary, "Green by turn") == ["42%", "83%", "83%"]
    assert row_of(summary, "pass@k") == ["83% (0% to 100%)", *["100% (0% to 100%) on 1 task"] * 2]
    assert row_of(summary, "Cost") == ["960", "320", "4.00 USD", "1.33 USD"]
    assert row_of(summary, "Failed turns") == ["5", "1", "0", "0", "parse (x4), truncated (x1)"]
    causes = "api_failure: auth (x1), budget_abort (x1)"
    assert row_of(summary, "Not measured") == ["2", "50%", "83%", causes]


def test_a_supplied_first_attempt_is_turn_one_but_not_the_model_s():
    plan = plan_of(["a"], [task("t1", first_attempt="broken"), task("t2")])
    scores = scores_of(plan, [REPAIRED, GREEN])
    assert "a,t1,false,2,100,20,parse,green" in scores_csv(scores)
    assert row_of(summary_md(scores), "Rates")[2].startswith("100%")


def test_results_are_grouped_by_labels_with_few_values():
    tasks = [task(f"t{n:02}", meta={"hard": n < 10, "serial": n}) for n in range(30)]
    summary = summary_md(scores_of(plan_of(["a"], tasks), [FAILED] * 10 + [GREEN] * 20))
    assert row_of(summary, "By hard", "true")[:3] == ["a", "10", "0% (0% to 27%)"]
    assert "By serial" not in summary


@pytest.mark.parametrize(
    ("a", "b", "phrases"),
    [
        ([FAILED] * 6, [GREEN] * 6, ["**b is better than a.**", "b uses fewer tokens"]),
        ([GREEN] * 6, [FAILED] * 6, ["**a is better than b.**", "+100.0 points"]),
        ([GREEN] * 4, [FAILED] * 4, ["Inconclusive", "too few tasks ever to decide"]),
        ([GREEN] * 30, [FAILED] * 3 + [GREEN] * 27, ["Inconclusive", "about 120 tasks would"]),
        ([GREEN] * 30, [REPAIRED] * 30, ["Inconclusive", "a is right at the first attempt"]),
        ([FAILED] * 6 + [LOST], [GREEN] * 6 + [LOST], ["Inconclusive", "could overturn it"]),
        ([FAILED] * 12, [GREEN] * 11 + [LOST], ["b is better", "cannot overturn"]),
        ([GREEN] * 6, [LOST] * 6, ["Inconclusive", "No task was measured in both"]),
    ],
)
def test_the_verdict(a, b, phrases):
    summary = summary_md(duel(a, b))
    assert [phrase for phrase in phrases if phrase not in summary] == []


def test_the_verdict_is_corrected_for_the_number_of_comparisons():
    scores = scores_of(plan_of("abc", 6), lambda key: FAILED if key.cohort == "a" else GREEN)
    assert "is better" not in summary_md(scores)
    assert "at least 7" in summary_md(scores)


def test_the_summary_says_how_the_run_was_made():
    plan = plan_of(["a"], 2, mock={}, show_expected=True)
    start, *events = events_of(plan, [GREEN, "..."])
    events += [
        SettingsChanged(plan.settings, plan.models),
        SweepStarted(()),
        ReplyReceived(Key("m", "a", "t00001", 1), 1, "reuse", "", Usage(1, 1, estimated=True)),
        SweepStopped("toolchain", "cc is gone"),
    ]
    summary = summary_md(folded([evolve(start, ail="bundled"), *events], max_turns=2))
    above_the_verdict = summary.partition("## Verdict")[0]
    for caution in ("Scripted", "--show-expected", "lowered to 2", "unfinished: toolchain (x1)"):
        assert caution in above_the_verdict
    for fact in (
        "protections: files; after a resume: none (unconfined)",
        "AILang compiler: bundled",
        "reused replies: 1",
        "estimated usage: in 1 conversation",
        "settings: changed",
        "stopped: toolchain: cc is gone",
    ):
        assert f"\n- {fact}" in summary


def test_a_cohort_that_no_task_applies_to_is_empty():
    scores = scores_of(plan_of(tasks=[task("t", languages={"b": None})]), [GREEN])
    assert "## Cohort: b\n\n- tasks: 0\n" in summary_md(scores)


def test_names_stay_text():
    scores = scores_of(plan_of(["<script>|\x1b[2J", "b"], models=["m", "*n*"]), by_chance)
    assert "<script>" not in summary_md(scores)
    assert "\x1b" not in summary_md(scores) + headline(scores) + scores_csv(scores)


def test_the_headline_is_short_and_owns_up_to_a_mock():
    text = headline(scores_of(plan_of("abcde", mock={}), by_chance))
    assert text.count("Inconclusive") == 1
    assert "Scripted replies" in text


def test_the_order_of_concurrent_events_changes_nothing():
    plan = plan_of(tasks=9, models=["m", "n"], samples=3)
    outputs = {summary_md(scores_of(plan, by_chance, shuffle=seed, cost=0.1)) for seed in range(3)}
    assert len(outputs) == 1


def test_the_summary_loads_nothing_heavy():
    code = "import sys, xmodel_harness.projections.render.summary; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "scipy", "rich", "xmodel_harness.engine"} & set(loaded)


def test_the_first_attempt_is_green_by_turn_one_whatever_was_cut_short():
    stories = [GREEN, REPAIRED, "parse " + LOST, LOST, "parse context_limit", "parse parse ..."]
    summary = summary_md(scores_of(plan_of("a", 6), stories))
    _, green, first_attempt, *_ = (cell.split()[0] for cell in row_of(summary, "Rates"))
    assert (first_attempt, green) == ("20%", "67%")
    assert row_of(summary, "Green by turn") == ["20%", "50%", "67%"]


def test_the_standings_of_the_summary_serve_the_headline(tmp_path, monkeypatch):
    scores = scores_of(plan_of("abc"), by_chance)
    expected = summary_md(scores), headline(scores)
    monkeypatch.delattr("xmodel_harness.projections.render.summary.standings_of")
    standings = write_outputs(tmp_path, scores)
    assert ((tmp_path / "summary.md").read_text(), headline(scores, standings)) == expected


def test_the_headline_of_a_lone_cohort_gives_pass_at_k():
    assert "pass@3" in headline(scores_of(plan_of("a", samples=3), by_chance))
    assert "pass@" not in headline(scores_of(plan_of("a"), by_chance))
    assert "pass@" not in headline(scores_of(plan_of("ab", samples=3), by_chance))


@pytest.mark.parametrize(
    ("cohorts", "sentence"),
    [
        ("abc", "Among the others, b is better than c."),
        ("abcdefg", "b is better than e and 2 more pairs can be told apart."),
    ],
)
def test_a_verdict_whose_figures_are_undecided_names_the_other_decided_pairs(cohorts, sentence):
    scores = scores_of(plan_of(cohorts, 20), lambda key: GREEN if key.cohort in "ab" else FAILED)
    assert sentence in " ".join(headline(scores).split())


def test_imported_replies_are_labelled_and_have_no_tokens():
    plan = evolve(plan_of("a", 2, max_turns=1), imported={"m": {"t00000": ("x", "y", "z")}})
    scores = scores_of(plan, [GREEN, "parse", "parse", LOST])
    summary = summary_md(scores)
    assert "- replies: imported\n- samples of each task: 1 to 3" in summary
    assert row_of(summary, "pass@k")[2].startswith("100%")
    assert "Imported replies" in headline(scores)
    assert not any(word in summary for word in ("Scripted", "## Cost", "tokens/green"))


def test_money_has_a_unit_and_a_total_and_unanswered_calls_stand_apart():
    plan = plan_of(tasks=1)
    priced = evolve(plan.models["m"], price=Price(10_000, 0, 1_000, currency="EUR"))
    scores = scores_of(evolve(plan, models={"m": priced}), [GREEN, GREEN], cost=1)
    next(iter(scores.rows.values())).cached_tokens = 50
    scores.unanswered.add(Usage(900, 100), 9)
    summary = summary_md(scores)
    assert row_of(summary, "Cost", "(total)")[2:] == ["2.00 EUR", "1.00 EUR", "25%", "0.450 EUR"]
    for text in (summary, " ".join(headline(scores).split())):
        assert "1 call never answered, which may have been billed for up to 1,000 tokens" in text


def test_crashes_blocks_passed_over_and_cases_passed_are_shown():
    plan = plan_of("a", [task("t", cases=(Case("2"),) * 3)], all_cases=True)
    scores = scores_of(plan, ["compiler_crash parse output"])
    (row,) = scores.rows.values()
    row.passed_over, row.cases_passed = 2, 3
    summary = summary_md(scores)
    assert row_of(summary, "Failed turns")[:4] == ["3", "0", "2", "1"]
    assert row_of(summary, "Cases passed")[0].startswith("75%")
    assert "A compiler crashed in 1 conversation" in headline(scores)
