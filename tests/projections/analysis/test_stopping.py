import pytest
from attrs import evolve
from run_builder import FAILED, GREEN, LOST, conversation, plan_of, task
from stopping_trials import Study, findings
from xmodel_harness.events.errors import InputError
from xmodel_harness.events.types import RunStarted, SettingsChanged
from xmodel_harness.projections.analysis.compare import compare_cohorts, compare_runs, gate
from xmodel_harness.projections.analysis.standings import standings_of
from xmodel_harness.projections.analysis.stopping import look_sizes, refuse_pointless, take_look
from xmodel_harness.projections.folds.state import RunState
from xmodel_harness.projections.render.status import status_text
from xmodel_harness.projections.render.summary import headline, summary_md


def play(state, tasks, story):
    """Hold the conversations of these tasks that are due."""
    for key, row in state.scores.rows.items():
        if key.task in tasks and row.status == "unfinished":
            for event in conversation(state.plan, key, story(key)):
                state.apply(event)


def stopped(story, *args, ahead=0, **settings):
    """Before each look, `ahead` tasks beyond it have been bought as well."""
    plan = plan_of(*args, stop_early=True, **settings)
    state = RunState(RunStarted("1.0", plan))
    for size in look_sizes(plan):
        if any(row.status == "unfinished" for row in state.scores.rows.values()):
            play(state, set(plan.task_order()[: size + ahead]), story)
            state.apply(take_look(state.scores, size))
    return state


def a_fails(key):
    return FAILED if key.cohort == "a" else GREEN


def stops(state):
    return {arm: look.tasks for look in state.scores.looks for arm in look.stopped}


def test_looks_fall_at_fixed_shares_and_merge_on_few_tasks():
    assert look_sizes(plan_of(tasks=160)) == [10, 20, 30, 40, 60, 80, 120, 160]
    assert look_sizes(plan_of(tasks=3)) == [1, 2, 3]


def test_a_clean_sweep_stops_at_the_first_look_whose_level_it_meets():
    scores = stopped(a_fails, "ab", 80).scores
    green, *_ = compare_cohorts(scores)
    # Ten tasks give p = 0.002, which misses 0.0003; fifteen give 0.00006.
    assert (green.better, green.tasks, green.look, green.level) == ("b", 15, 15, 0.0012)
    assert green.p_holm == pytest.approx(2**-14 * 0.05 / 0.0012)
    assert (scores.run_status, gate([green], "green", 0)) == ("ok", "no worse")
    for text in (summary_md(scores), " ".join(headline(scores).split())):
        assert "after 15 of 80 tasks" in text and "look larger than it is" in text
        assert "Not measured" not in text


def test_what_was_bought_beyond_a_look_changes_no_reading():
    exact, overshot = (stopped(a_fails, "ab", 80, ahead=ahead).scores for ahead in (0, 3))
    assert exact.looks == overshot.looks
    assert standings_of(exact) == standings_of(overshot)


def test_status_counts_what_was_bought_beyond_a_look_as_measured():
    status = status_text(stopped(a_fails, "ab", 80, ahead=3).scores, running=False)
    assert "ok: 36 of 160 conversations measured" in status
    assert "skipped by --stop-early: 124" in status and "work left" not in status


def test_a_stop_is_partial_only_while_a_cohort_that_is_shown_went_on():
    scores = stopped(a_fails, "abc", 80).scores
    assert "Stopped early in part, after 15" in summary_md(scores)
    tasks = [task(f"t{number:05}", languages={"c": None}) for number in range(80)]
    assert "Stopped early, after 15" in summary_md(stopped(a_fails, "abc", tasks).scores)


def test_a_cohort_stops_once_all_its_comparisons_are_settled():
    state = stopped(a_fails, "abc", 80)
    assert stops(state) == {("m", "a"): 15}
    green = {(c.a, c.b): c for c in compare_cohorts(state.scores) if c.metric == "green"}
    assert (green["a", "b"].tasks, green["b", "c"].tasks) == (15, 80)
    assert green["b", "c"].level == 0.0333 / 3
    assert compare_cohorts(state.scores.only("ab"))[0] == green["a", "b"]


def test_a_baseline_leaves_fewer_comparisons_to_settle():
    assert len(stops(stopped(a_fails, "abc", 80, baseline="a"))) == 3


def test_with_one_cohort_the_models_stop():
    state = stopped(lambda key: FAILED if key.model == "n" else GREEN, "a", 80, "mno")
    assert stops(state) == {("n", "a"): 15}
    with pytest.raises(InputError, match="one cohort and one model"):
        refuse_pointless(plan_of("a"))


def test_a_margin_settles_equal_cohorts():
    scores = stopped(lambda _: GREEN, "ab", 160, margin=0.1).scores
    assert scores.looks[-1].tasks == 40
    assert "a and b are within 10 points of each other." in summary_md(scores)
    assert gate(compare_cohorts(scores), "green", 0.1) == "no worse"


def test_unmeasured_conversations_never_settle_anything():
    assert not stops(
        stopped(lambda key: LOST if key.cohort == "a" else GREEN, "ab", 32, margin=0.5)
    )


def test_a_run_that_is_resumed_is_read_early_until_it_reaches_its_end():
    state = stopped(a_fails, "ab", 80)
    state.apply(SettingsChanged(evolve(state.plan.settings, stop_early=False), state.plan.models))
    play(state, state.plan.task_order()[:50], a_fails)
    assert compare_cohorts(state.scores)[0].tasks == 15
    assert "the early reading stands" in summary_md(state.scores)
    play(state, state.plan.tasks, a_fails)
    green, *_ = compare_cohorts(state.scores)
    assert (green.tasks, green.level) == (80, 0.0333)
    assert "was then resumed to its end" in summary_md(state.scores)


def test_two_runs_are_compared_at_the_level_of_the_one_that_stopped():
    scores = stopped(a_fails, "ab", 80).scores
    assert {(c.tasks, c.level) for c in compare_runs(scores, scores)[::5]} == {(15, 0.0012 / 2)}


def test_in_simulation_verdicts_are_rarely_false_and_intervals_cover():
    found = findings(Study((0.6,) * 3, tasks=24, models=2, samples=2, lost=0.01), runs=100)
    assert found.false_in_any_model <= 0.05
    assert min(found.differences_covered, found.rates_covered) >= 0.93


def test_in_simulation_a_clear_difference_takes_about_a_third_of_the_tasks():
    found = findings(Study((0.5, 0.8)), runs=60)
    assert found.best_found == 1 and found.bought < 0.4
    assert min(found.differences_covered, found.rates_covered) >= 0.93
