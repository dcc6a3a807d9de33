import json
import random

import pytest
from run_builder import (
    FAILED,
    GREEN,
    LOST,
    REPAIRED,
    duel,
    events_of,
    plan_of,
    scores_of,
    task,
    write_log,
)
from study import harness
from xmodel_harness.projections.analysis.compare import compare_cohorts, gate
from xmodel_harness.projections.analysis.standings import standings_of
from xmodel_harness.projections.render.verdict import overall_verdict


def solving(counts, name=lambda key: key.cohort):
    """Each side solves this many of the first tasks."""
    return lambda key: GREEN if int(key.task[1:]) < counts[name(key)] else FAILED


def positions(ranking):
    return [(row.rank, row.name, row.position) for row in ranking.rows]


def test_standings_say_who_cannot_be_told_from_the_leader():
    standings = standings_of(scores_of(plan_of("abc", 40), solving({"a": 10, "b": 36, "c": 34})))
    assert positions(standings.overall) == [
        (1, "b", "leader"),
        (2, "c", "undecided"),
        (3, "a", "worse"),
    ]
    claim, reasons, _ = overall_verdict(standings)
    assert (claim, standings.best) == ("b leads, and is better than a.", None)
    assert reasons.startswith("b cannot be told from c.")


def test_nobody_leads_before_anything_is_measured():
    rows = standings_of(duel([LOST], [LOST])).overall.rows
    assert [(row.rate, row.position) for row in rows] == [(None, "undecided")] * 2


def test_with_a_baseline_the_others_are_compared_with_it_alone():
    plan = plan_of("abc", 40, baseline="b")
    standings = standings_of(scores_of(plan, solving({"a": 5, "b": 20, "c": 40})))
    assert {(each.a, each.b) for each in standings.comparisons} == {("b", "a"), ("b", "c")}
    assert [row.position for row in standings.overall.rows] == ["better", "baseline", "worse"]
    assert overall_verdict(standings).claim == "c is better than the baseline b."


def test_by_turn_separates_cohorts_that_all_end_up_green():
    stories = [REPAIRED] * 30, [GREEN] * 30
    assert standings_of(duel(*stories, max_turns=5)).best is None
    standings = standings_of(duel(*stories, max_turns=5, metric="by_turn"))
    assert [(row.name, row.rate) for row in standings.overall.rows] == [("b", 1), ("a", 0.8)]
    assert standings.best == "b"


def test_the_verdict_across_models_names_one_that_points_the_other_way():
    counts = {"ma": 5, "mb": 40, "na": 10, "nb": 40, "oa": 22, "ob": 20}
    story = solving(counts, lambda key: key.model + key.cohort)
    standings = standings_of(scores_of(plan_of("ab", 40, "mno"), story))
    (pooled,) = standings.deciding(None)
    assert (pooled.model, pooled.tasks, pooled.difference) == (None, 40, 63 / 120)
    claim, reasons, _ = overall_verdict(standings)
    assert claim == "b is better than a across 3 models."
    assert "o points the other way" in reasons and "m, n and o only" in reasons


def test_a_task_is_pooled_over_the_models_that_measured_both_sides():
    # Cohort a with m and n, then cohort b with m and n.
    scores = scores_of(plan_of("ab", 1, "mn"), [FAILED, GREEN, GREEN, LOST])
    (pooled,) = standings_of(scores).deciding(None)
    assert (pooled.a_value, pooled.b_value, pooled.unmeasured) == (0, 1, 1)


def test_no_cohort_is_ranked_above_one_that_beat_it():
    shared = [task(f"t{n:02}") for n in range(12)]
    own = [task(f"u{n:02}", languages={"a" if n < 30 else "b": None}) for n in range(60)]

    def story(key):
        return GREEN if (key.cohort == "b") == key.task.startswith("t") else FAILED

    b, a = standings_of(scores_of(plan_of(tasks=shared + own), story)).overall.rows
    assert (b.name, a.position) == ("b", "worse") and b.rate < a.rate


@pytest.mark.parametrize("lost", [0, 0.05])
def test_the_verdict_and_the_gate_never_disagree(lost):
    rng, seen = random.Random(1), set()
    for _ in range(60):
        rates = {"a": rng.uniform(0.1, 0.9), "b": rng.uniform(0.1, 0.9)}

        def story(key, rates=rates):
            is_green = rng.random() < rates[key.cohort]
            return LOST if rng.random() < lost else GREEN if is_green else "parse"

        standings = standings_of(scores_of(plan_of(tasks=8, samples=5, max_turns=1), story))
        (green,) = standings.deciding("m")
        outcome = {"b": "no worse", "a": "worse", None: "inconclusive"}[standings.best]
        assert gate([green], "green", 0) == outcome
        assert overall_verdict(standings).decided == bool(standings.best)
        assert standings.best is None or (green.low * green.high > 0 and green.p_holm < 0.05)
        seen.add(outcome)
    assert len(seen) == 3


def test_a_significant_test_decides_nothing_while_the_interval_holds_zero():
    a, b = [GREEN, GREEN, *[FAILED] * 3] * 8, [*[GREEN] * 3, FAILED, FAILED] * 8
    standings = standings_of(duel(a, b, samples=5))
    (green,) = standings.deciding("m")
    assert green.p_holm < 0.05 and green.low < 0 and green.better is None
    assert "the interval must show it too" in overall_verdict(standings).reasons


def test_with_one_turn_repair_is_not_applicable():
    comparisons = compare_cohorts(duel(["parse"] * 60, ["parse"] * 60, max_turns=1))
    (repair,) = (each for each in comparisons if each.metric == "repair")
    assert (repair.a_value, repair.left_out) == (None, {"not_applicable": 60})
    assert gate(comparisons, "repair", 0.1) == "inconclusive"


def test_the_command_ranks_the_models_of_one_cohort_by_itself(tmp_path):
    story = solving({"m": 18, "n": 34, "o": 31}, lambda key: key.model)
    run = write_log(tmp_path, events_of(plan_of("a", 40, "mno"), story))
    assert harness("compare", run).stdout.startswith("n leads, and is better than m.")
    first, *_ = json.loads(harness("compare", run, "--across", "models", "--json").stdout)
    assert [first[key] for key in ("model", "cohort", "a", "b", "better")] == [None, *"amnn"]
