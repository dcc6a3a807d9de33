import json

import pytest
from attrs import asdict
from run_builder import FAILED, GREEN, LOST, REPAIRED, by_chance, duel, plan_of, scores_of, task
from xmodel_harness.events.errors import InputError
from xmodel_harness.events.task import Variant
from xmodel_harness.projections.analysis.compare import compare_cohorts, compare_runs, gate
from xmodel_harness.projections.render.comparisons import tabulate_comparisons


def all_green(*args, **settings):
    return scores_of(plan_of(*args, **settings), lambda _: GREEN)


def test_each_metric_is_b_minus_a_over_the_tasks_that_have_it():
    green, first, repair, tokens, by_turn = compare_cohorts(
        duel([GREEN, FAILED, FAILED, GREEN], [GREEN, REPAIRED, GREEN, "parse " + LOST])
    )
    assert (green.model, green.a, green.b, green.metric) == ("m", "a", "b", "green")
    assert (green.tasks, green.difference, green.p) == (3, 2 / 3, 0.5)
    assert green.left_out == {"unmeasured": 1}
    assert (first.tasks, first.difference, first.unmeasured) == (4, 0, 0)
    assert (repair.tasks, repair.difference, repair.left_out) == (1, 1, {"not_applicable": 3})
    assert (tokens.tasks, tokens.difference) == (3, -120)
    assert (by_turn.a_value, by_turn.b_value) == (1 / 3, 8 / 9)


def test_samples_are_averaged_and_never_paired_by_number():
    green, *_ = compare_cohorts(duel([GREEN, FAILED] * 8, [FAILED, GREEN] * 8, samples=2))
    assert (green.tasks, green.differing, green.difference, green.p) == (8, 0, 0, 1)


def test_a_comparison_without_data_is_null_in_json():
    comparisons = compare_cohorts(duel([GREEN], [LOST]))
    for fields in json.loads(json.dumps([asdict(each) for each in comparisons], allow_nan=False)):
        assert [fields[name] for name in ("difference", "low", "high", "p")] == [None] * 4
    assert "unmeasured (x1)" in tabulate_comparisons(comparisons).as_text()


def test_holm_corrects_across_models():
    plan = plan_of(tasks=6, models=["m", "n"])
    comparisons = compare_cohorts(scores_of(plan, lambda k: GREEN if k.cohort == "a" else FAILED))
    green = [(c.model, c.p, c.p_holm) for c in comparisons if c.metric == "green"]
    assert green == [("m", 1 / 32, 1 / 16), ("n", 1 / 32, 1 / 16), (None, 1 / 32, 1 / 32)]


def test_many_cohorts_are_each_compared_with_the_first():
    assert {each.a for each in compare_cohorts(all_green("abcdefghi"))} == {"a"}
    assert len(compare_cohorts(all_green("abc"))) == 3 * 5


def test_runs_pair_the_names_that_they_share():
    comparisons = compare_runs(all_green("ab", 2, "mn"), all_green("bc", 2, "no"), ("old", "new"))
    assert {(c.model, c.cohort, c.a, c.b) for c in comparisons} == {("n", "b", "old", "new")}


def test_a_single_model_and_cohort_pair_whatever_their_names():
    green, *_ = compare_runs(all_green("a", 2, "m"), all_green("b", 2, "n"))
    assert (green.model, green.cohort, green.tasks) == ("m -> n", "a -> b", 2)


def test_runs_pair_only_tasks_with_the_same_content():
    before = [task(name) for name in ("dropped", "edited", "relabelled", "translated")]
    after = [
        task("edited", expected_stdout="2\n"),
        task("relabelled", title="New", meta={"level": 1}),
        task("translated", languages={"rs": Variant(description="In Rust.")}),
    ]
    green, *_ = compare_runs(all_green("a", before), all_green("a", after))
    assert (green.tasks, green.left_out) == (2, {"changed": 1, "one_side_only": 1})


def test_nothing_to_pair_is_an_input_error():
    with pytest.raises(InputError, match="only one cohort"):
        compare_cohorts(all_green("a"))
    with pytest.raises(InputError, match="share no cohort"):
        compare_runs(all_green("ab"), all_green("cd"))
    with pytest.raises(InputError, match="no task with the same content"):
        compare_runs(all_green("a", [task("t")]), all_green("a", [task("t", stdin="1")]))


@pytest.mark.parametrize(
    ("a", "b", "metric", "margin", "outcome"),
    [
        ([GREEN] * 60, [GREEN] * 60, "green", 0.05, "no worse"),
        ([GREEN] * 4, [GREEN] * 4, "green", 0.05, "inconclusive"),
        ([GREEN] * 20, [FAILED] * 20, "green", 0.05, "worse"),
        ([FAILED] * 20, [GREEN] * 20, "green", 0, "no worse"),
        ([GREEN] * 80, [GREEN] * 60 + [LOST] * 20, "green", 0.05, "inconclusive"),
        ([GREEN] * 80, [GREEN] * 79 + [LOST], "green", 0.1, "no worse"),
        ([GREEN] * 20, [FAILED] * 19 + [LOST], "green", 0.05, "worse"),
        ([REPAIRED] * 20, [FAILED] * 20, "repair", 0.1, "worse"),
        ([GREEN] * 20, [GREEN] * 20, "repair", 1, "inconclusive"),
        ([GREEN] * 20, [REPAIRED] * 20, "tokens", 50, "worse"),
        ([REPAIRED] * 20, [GREEN] * 20, "tokens", 0, "no worse"),
        ([REPAIRED] * 20, [GREEN] * 19 + [LOST], "tokens", 0, "inconclusive"),
        ([GREEN] * 2, [GREEN] * 2, "tokens", 10, "inconclusive"),
    ],
)
def test_the_gate(a, b, metric, margin, outcome):
    assert gate(compare_cohorts(duel(a, b)), metric, margin) == outcome


def test_one_worse_comparison_fails_the_gate_and_none_cannot_pass_it():
    after = scores_of(plan_of(tasks=60), lambda key: GREEN if key.cohort == "a" else FAILED)
    assert gate(compare_runs(all_green(tasks=60), after), "green", 0.1) == "worse"
    assert gate([], "green", 0.1) == "inconclusive"


def test_a_comparison_owns_up_to_a_mock_on_either_side():
    real, scripted = all_green(), scores_of(plan_of(mock={}), by_chance)
    assert all(each.scripted for each in compare_runs(real, scripted))
    assert not any(each.scripted for each in compare_cohorts(real))
