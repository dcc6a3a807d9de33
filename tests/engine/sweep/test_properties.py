import itertools
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from attrs import evolve
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule
from simulation import MAX_TURNS, FakeDisk, World, make_plan
from xmodel_harness.events.errors import DiskError
from xmodel_harness.events.plan import Key
from xmodel_harness.events.types import (
    ConversationReopened,
)
from xmodel_harness.events.writer import LogWriter
from xmodel_harness.projections.render.scores_csv import scores_csv
from xmodel_harness.projections.render.summary import summary_md

PLENTY = 10**9
KEY = Key("m", "a", "t0", 1)
conversations = st.lists(
    st.tuples(st.integers(1, MAX_TURNS + 1), st.integers(1, 500)), min_size=1, max_size=4
)


def unbroken_scores(plan, folder):
    world = World(evolve(plan, settings=evolve(plan.settings, token_budget=PLENTY)), folder)
    world.finish()
    return scores_csv(world.state.scores)


class CrashingSweep(RuleBasedStateMachine):
    @initialize(
        shape=conversations,
        concurrency=st.integers(1, 6),
        samples=st.integers(1, 2),
        budget=st.sampled_from([700, 2000, PLENTY]),
    )
    def start(self, shape, concurrency, samples, budget):
        self.temporary = tempfile.TemporaryDirectory()
        self.folder = Path(self.temporary.name)
        self.plan = make_plan(shape, concurrency=concurrency, samples=samples, token_budget=budget)
        self.largest_call = max(tokens for _, tokens in shape) + MAX_TURNS
        self.world = World(self.plan, self.folder)

    @rule(choices=st.lists(st.integers(0, 20), min_size=1, max_size=12))
    def progress(self, choices):
        for choice in choices:
            self.world.step(choice)

    @rule()
    def fail_a_call(self):
        self.world.is_flaky = True

    @rule()
    def break_the_toolchain(self):
        self.world.is_broken = True

    @rule(kept=st.floats(0, 1))
    def crash_and_resume(self, kept):
        self.world.crash(kept)

    @invariant()
    def the_budget_is_overshot_by_one_call_at_most(self):
        assert (
            self.world.state.scores.spent.tokens
            < self.plan.settings.token_budget + self.largest_call
        )

    @invariant()
    def replay_equals_live(self):
        live, replayed = self.world.state, self.world.replayed().state
        assert replayed.scores.rows == live.scores.rows
        assert replayed.scores.spent.tokens == live.scores.spent.tokens

    def teardown(self):
        if not hasattr(self, "world"):
            return
        self.world.crash(1, evolve(self.plan.settings, token_budget=PLENTY))
        self.world.finish()
        scores = self.world.state.scores
        assert scores.run_status == "ok"
        assert summary_md(self.world.replayed().state.scores) == summary_md(scores)
        assert scores_csv(scores) == unbroken_scores(self.plan, self.folder)
        self.temporary.cleanup()


TestCrashingSweep = CrashingSweep.TestCase
TestCrashingSweep.settings = settings(max_examples=80, stateful_step_count=20)


@given(
    shape=conversations,
    concurrency=st.integers(1, 8),
    limit=st.integers(0, 3000),
    in_money=st.booleans(),
    choices=st.lists(st.integers(0, 20), min_size=1),
)
def test_a_budget_stops_only_once_spent(tmp_path, shape, concurrency, limit, in_money, choices):
    budget = {"cost_budget": limit} if in_money else {"token_budget": limit}
    world = World(make_plan(shape, concurrency=concurrency, **budget), tmp_path)
    order = itertools.cycle(choices)
    while world.step(next(order)):
        pass
    world.finish()
    spent = world.state.scores.spent.money if in_money else world.state.scores.spent.tokens
    assert spent < limit + max(tokens for _, tokens in shape) + 2 * MAX_TURNS
    status = world.state.scores.run_status
    assert status == "ok" or (status == "budget_exceeded" and spent >= limit)


def test_a_budget_stop_favours_neither_a_cohort_nor_quick_successes(tmp_path):
    world = World(make_plan([(3, 98)] * 30, token_budget=3000, concurrency=1), tmp_path)
    world.finish()
    rows = world.state.scores.rows.values()
    green = [row.key for row in rows if row.green]
    assert len(green) >= 7
    assert abs(sum(1 if key.cohort == "a" else -1 for key in green)) <= 1
    assert sorted({key.task for key in green}) != sorted(world.state.plan.tasks)[:5]


def test_a_conversation_that_never_began_costs_no_event(tmp_path):
    plan = make_plan([(1, 100)] * 50, samples=20, token_budget=150, concurrency=1)
    world = World(plan, tmp_path)
    world.finish()
    world.crash(1, evolve(plan.settings, token_budget=350))
    world.finish()
    statuses = Counter(row.status for row in world.replayed().state.scores.rows.values())
    assert statuses == {"green": 4, "budget_abort": 1996}
    assert world.disk.data.count(b"\n") == 4 * 4 + 4


def test_a_call_that_a_crash_cut_off_counts_against_the_budget_and_in_no_score(tmp_path):
    world = World(make_plan([(1, 100)], concurrency=1), tmp_path)
    world.sweep.start_what_is_due()
    world.crash(1)
    world.finish()
    scores = world.replayed().state.scores
    assert (scores.unanswered.calls, scores.unanswered.tokens, scores.spent.tokens) == (1, 101, 303)
    assert [row.tokens for row in scores.rows.values()] == [101, 101]


@pytest.mark.parametrize("kept", [0, 0.5, 1])
def test_each_write_and_sync_may_fail_in_turn(tmp_path, kept):
    plan = make_plan([(1, 10), (3, 20), (4, 30)], concurrency=3)
    expected = unbroken_scores(plan, tmp_path)
    for operation in itertools.count(3):
        world = World(plan, tmp_path)
        world.disk.fail_at = operation
        try:
            world.finish()
            break
        except DiskError:
            acknowledged = world.disk.data[: world.disk.durable]
        world.crash(kept)
        world.finish()
        assert world.disk.data.startswith(acknowledged)
        assert scores_csv(world.replayed().state.scores) == expected
    assert operation > 40


@pytest.mark.parametrize("fail_at", [1, 2])
def test_after_a_disk_fault_the_writer_accepts_nothing(fail_at):
    disk = FakeDisk()
    disk.fail_at = fail_at
    writer = LogWriter(disk)
    with pytest.raises(DiskError):
        writer.append(ConversationReopened(KEY))
        writer.sync()
    left = disk.data
    with pytest.raises(DiskError):
        writer.append(ConversationReopened(KEY))
    with pytest.raises(DiskError):
        writer.sync()
    assert disk.data == left
