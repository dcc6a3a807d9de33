"""Events for the projections' tests, from a short notation.

A conversation is a string of words: each failed turn's error class, then how it ended, as in
"parse check green", "parse api_failure:auth" or "parse ..." for one that never ended.
"""

import random
import tempfile
from contextlib import closing
from pathlib import Path

from xmodel_harness.events.cohort import Cohort
from xmodel_harness.events.model import Model, Usage
from xmodel_harness.events.plan import Key, Plan, Settings
from xmodel_harness.events.task import Task
from xmodel_harness.events.types import (
    ConversationEnded,
    ProgramChecked,
    ReplyReceived,
    RunStarted,
    Step,
    SweepStarted,
)
from xmodel_harness.events.writer import LogFile, LogWriter
from xmodel_harness.projections.folds.replay import Replay
from xmodel_harness.projections.folds.state import RunState

GREEN, REPAIRED, FAILED, LOST = "green", "parse green", "parse parse parse", "api_failure:auth"
ENDINGS = ("api_failure", "budget_abort", "context_limit", "unfinished")


def task(name, **fields):
    return Task(name, **{"description": f"Solve {name}.", "expected_stdout": "1\n", **fields})


def plan_of(cohorts=("a", "b"), tasks=4, models=("m",), mock=None, pattern=None, **settings):
    if isinstance(tasks, int):
        tasks = [task(f"t{number:05}") for number in range(tasks)]
    return Plan(
        Settings(**{"max_turns": 3, **settings}),
        {name: Model(name, "http://127.0.0.1/v1") for name in models},
        {name: Cohort("spec", name, ("./prog",), error_pattern=pattern) for name in cohorts},
        {each.id: each for each in tasks},
        mock=mock,
    )


def conversation(plan, key, story, cost=None, content=None, stderr=None):
    """Each paid turn uses 100 prompt and 20 completion tokens."""
    for turn, word in enumerate(story.split(), 1):
        name, _, cause = word.partition(":")
        if name == "...":
            return
        if name in ENDINGS:
            yield ConversationEnded(key, name, cause)
            return
        program = content or f"start\nattempt {turn}\nend\n"
        if turn == 1 and plan.task_for(key.cohort, key.task).first_attempt is not None:
            yield ReplyReceived(key, turn, "task", program)
        else:
            yield ReplyReceived(key, turn, "model", program, Usage(100, 20), cost)
        if name == "green":
            yield ProgramChecked(key, turn, steps=(Step("run", case=0, stdout="1\n"),))
            yield ConversationEnded(key, "green")
            return
        diagnostic = stderr or f"prog:{turn}:1: error: {cause or 'bad'} 'x{turn}'"
        step = Step(name, 1, stderr=diagnostic)
        yield ProgramChecked(key, turn, None, (step,), name, f"{name}: {diagnostic}")
    yield ConversationEnded(key, "turn_limit")


def events_of(plan, stories, shuffle=None, protections=("files",), **options):
    """`stories` is a function of the key, or a list in the order of the plan's conversations."""
    keys = list(plan.conversations())
    told = map(stories, keys) if callable(stories) else stories
    streams = [
        list(conversation(plan, key, story, **options))
        for key, story in zip(keys, told, strict=True)
    ]
    order = [number for number, stream in enumerate(streams) for _ in stream]
    if shuffle is not None:
        random.Random(shuffle).shuffle(order)
    rest = [iter(stream) for stream in streams]
    opening = [RunStarted("1.0", plan), SweepStarted(protections)]
    return opening + [next(rest[number]) for number in order]


def folded(events, max_turns=None):
    start, *rest = events
    state = RunState(start, max_turns)
    for event in rest:
        state.apply(event)
    return state.scores


def write_log(folder, events):
    folder.mkdir(parents=True, exist_ok=True)
    with closing(LogFile(folder / "events.jsonl")) as file:
        writer = LogWriter(file)
        for event in events:
            writer.append(event)
    return folder


def replay_of(events):
    """The log is gone at once, but stays open for reading."""
    with tempfile.TemporaryDirectory() as folder:
        return Replay(write_log(Path(folder), events))


def scores_of(plan, stories, **options):
    return folded(events_of(plan, stories, **options))


def duel(a, b, **settings):
    """Two cohorts, with a story for each conversation."""
    return scores_of(plan_of(tasks=len(a) // settings.get("samples", 1), **settings), [*a, *b])


def by_chance(key: Key):
    stories = (GREEN, GREEN, REPAIRED, "check:unknown output green", FAILED, "parse " + LOST)
    return random.Random(repr(key)).choice(stories)
