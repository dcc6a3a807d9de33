"""The real sweep, health check, machine and log, on a fake disk. A test picks what ends next."""

import errno
from concurrent.futures import Future

from xmodel_harness.engine.checks.health import HealthCheck
from xmodel_harness.engine.checks.interface import Verdict
from xmodel_harness.engine.models.interface import Failure
from xmodel_harness.engine.models.mock import MockProvider
from xmodel_harness.engine.sweep.loop import Effects, Sweep
from xmodel_harness.engine.sweep.schedule import Schedule
from xmodel_harness.events.cohort import Cohort
from xmodel_harness.events.model import Model, Price, Usage
from xmodel_harness.events.plan import Plan, Scripted, Settings
from xmodel_harness.events.task import Task
from xmodel_harness.events.types import Baseline, CallFailed, RunStarted, SettingsChanged, Step
from xmodel_harness.events.writer import LogWriter
from xmodel_harness.projections.folds.replay import Replay
from xmodel_harness.projections.folds.state import RunState

MAX_TURNS = 3


def make_plan(conversations, **settings):
    """`conversations` has, for each task, the turn on which it goes green and its tokens a call."""
    script = {
        f"t{n}": {
            str(turn): Scripted(
                "right" if turn == green else f"wrong {n} {turn}", Usage(tokens, turn)
            )
            for turn in range(1, MAX_TURNS + 1)
        }
        for n, (green, tokens) in enumerate(conversations)
    }
    cohort = Cohort("The spec.", "x", ("x",))
    return Plan(
        Settings(max_turns=MAX_TURNS, **settings),
        {"m": Model("m", "http://127.0.0.1:9", price=Price(1e6, 2e6))},
        {"a": cohort, "b": cohort},
        {id: Task(id, "Do it.", "ok\n") for id in script},
        mock={"a": script, "b": script},
    )


class FakeDisk:
    """Fails its `fail_at`-th operation. A failed write leaves half; a failed sync loses data."""

    def __init__(self):
        self.data = b""
        self.durable = self.operations = 0
        self.fail_at = None

    def write(self, data):
        if self._fails():
            self.data += data[: len(data) // 2]
            raise OSError(errno.ENOSPC, "No space left on device")
        self.data += data

    def sync(self):
        if self._fails():
            self.data = self.data[: self.durable]
            raise OSError(errno.EIO, "Input/output error")
        self.durable = len(self.data)

    def _fails(self):
        self.operations += 1
        return self.operations == self.fail_at


class World(MockProvider):
    """Stands in for the inbox, the provider, the checker and the clock."""

    may_be_billed = True
    slots = 2

    def __init__(self, plan, folder):
        super().__init__(plan)
        self.path = folder / "events.jsonl"
        self.disk = FakeDisk()
        self.is_flaky = False
        self.now = 0
        baselines = dict.fromkeys(plan.cohorts, Baseline("t0", "right", "green"))
        start, writer = RunStarted("test", plan, baselines=baselines), LogWriter(self.disk)
        writer.append(start)
        writer.sync()
        self._begin(RunState(start), writer)

    def _begin(self, state, writer):
        self.state, self.pending, self.awaited, self.is_broken = state, [], 0, False
        check = HealthCheck(self, state.plan, state.start.baselines).submit
        providers = dict.fromkeys(state.plan.models, self)
        effects = Effects(providers, check, self.slots, clock=lambda: self.now)
        self.sweep = Sweep(state, writer, Schedule(state), effects, self)
        self.sweep.begin()

    def replayed(self):
        self.path.write_bytes(self.disk.data)
        replay = Replay(self.path)
        replay.finish()
        return replay

    def crash(self, kept, settings=None):
        """Lose all but this share of what was not synced, and resume."""
        disk = self.disk
        disk.data = disk.data[: disk.durable + int(kept * (len(disk.data) - disk.durable))]
        replay = self.replayed()
        disk.data, disk.fail_at = disk.data[: replay.end.offset], None
        writer = LogWriter(disk, replay.end)
        if settings:
            change = SettingsChanged(settings, replay.state.plan.models)
            writer.append(change)
            replay.state.apply(change)
        writer.sync()
        self._begin(replay.state, writer)

    def step(self, choice=0):
        """Finish one piece of work. False once the sweep has none left."""
        if not self.sweep.start_what_is_due():
            return False
        if self.pending:
            self.pending.pop(choice % len(self.pending))()
        else:
            self.now += 1
            assert self.now < 1000, "the sweep waits for nothing"
        return True

    def finish(self):
        while self.step():
            pass
        self.sweep.finish()

    def _has_reply(self, data, key, turn):
        model, cohort, task, sample = key
        conversation = f'"conversation":["{model}","{cohort}","{task}",{sample}],"turn":{turn},'
        return f'"type":"reply_received",{conversation}'.encode() in data

    def in_background(self, work, then):
        if requests := getattr(work, "args", None):
            key, turn, disk = requests[0].conversation, requests[0].turn, self.disk
            assert not self._has_reply(disk.data, key, turn), "a recorded reply is bought again"
            is_safe = turn == 1 or self._has_reply(disk.data[: disk.durable], key, turn - 1)
            assert is_safe, "a call was made before the last reply was synced"
        self.awaited += 1
        self.pending.append(lambda: self._arrive(then, work()))

    def when_done(self, future, then):
        self.awaited += 1
        future.add_done_callback(lambda _: self.post(lambda: self._arrive(then, future.result())))

    def _arrive(self, then, result):
        self.awaited -= 1
        then(result)

    def post(self, letter):
        self.pending.append(letter)

    def deliver(self, patience):
        pass

    def ask(self, request):
        if self.is_flaky:
            self.is_flaky = False
            return Failure(CallFailed(request.conversation, request.turn, "5xx", "", 2), "retry")
        return super().ask(request)

    def submit(self, job):
        future = Future()
        self.pending.append(lambda: future.set_result(self._verdict(job)))
        return future

    def _verdict(self, job):
        """A toolchain that breaks stays broken until the next resume."""
        if self.is_broken:
            return Verdict((Step("build", 1, stderr="error: bad", failed=True),), "build")
        is_wrong = job.program != "right"
        step = Step("run", case=0, stdout=job.program, failed=is_wrong)
        return Verdict((step,), "output" if is_wrong else None)
