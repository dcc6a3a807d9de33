"""Early stopping through the real sweep, in the simulated world and from the command line."""

import itertools

import pytest
from attrs import evolve
from hypothesis import given, settings
from hypothesis import strategies as st
from simulation import MAX_TURNS, World, make_plan
from study import SHELL, harness
from xmodel_harness.projections.render.scores_csv import scores_csv


def lopsided(**settings):
    """Cohort a solves nearly all of 48 tasks, and b few."""
    shapes = ([(1 if n % 8 else MAX_TURNS + 1, 5) for n in range(48)],)
    shapes += ([(MAX_TURNS + 1 if n % 7 else 2, 5) for n in range(48)],)
    a, b = (make_plan(shape, stop_early=True, token_budget=10**9, **settings) for shape in shapes)
    return evolve(a, mock={"a": a.mock["a"], "b": b.mock["b"]})


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    world = World(lopsided(concurrency=1), tmp_path_factory.mktemp("unbroken"))
    world.finish()
    return world.state.scores


def test_nothing_is_bought_beyond_the_look_that_decides(unbroken):
    last = unbroken.looks[-1]
    assert last.settled == (("a", "b"),) and last.tasks < 48 and unbroken.run_status == "ok"
    begun = {key.task for key, row in unbroken.rows.items() if row.status != "skipped"}
    assert begun == set(unbroken.plan.task_order()[: last.tasks])


@settings(max_examples=12)
@given(
    concurrency=st.integers(1, 64),
    choices=st.lists(st.integers(0, 20), min_size=1),
    crashes=st.dictionaries(st.integers(0, 400), st.floats(0, 1), max_size=4),
)
def test_the_decision_is_the_same_at_any_concurrency_and_across_crashes(
    unbroken, tmp_path, concurrency, choices, crashes
):
    world = World(lopsided(concurrency=concurrency), tmp_path)
    for step, choice in enumerate(itertools.cycle(choices)):
        if step in crashes:
            world.crash(crashes[step])
        if not world.step(choice):
            break
    scores = world.replayed().state.scores
    assert scores.looks == unbroken.looks and scores_csv(scores) == scores_csv(unbroken)


def test_a_stopped_run_goes_on_only_when_told_to(study):
    study.settings |= {"max_turns": 1, "cohorts": {"a": SHELL, "b": SHELL}}
    for n in range(40):
        study.task(f"t{n}", "echo ok", cohort="a")
        study.task(f"t{n}", "echo no", cohort="b")
    run = study.run("--stop-early")
    assert run.status == "ok" and "--to-end" in run.stderr
    assert "80/80 conversations" in run.stderr and run.column("final_status").count("skipped") >= 40
    before = run.log.read_bytes()
    harness("resume", run)
    assert run.log.read_bytes() == before
    harness("resume", run, "--to-end")
    assert set(run.column("final_status")) == {"green", "turn_limit"}
