"""Replies taken through the choice of a program, with no sweep around them."""

from attrs import evolve
from xmodel_harness.engine.checks.interface import Verdict
from xmodel_harness.engine.conversation.submission import choose, record_check
from xmodel_harness.events.cohort import Cohort
from xmodel_harness.events.dialogue import Turn
from xmodel_harness.events.plan import Key, Plan, Settings
from xmodel_harness.events.task import Task
from xmodel_harness.events.types import ReplyReceived, Step

F = "```"
COHORT = Cohort("", "c", ("x",))
FAILURE = Verdict((Step("build", 1, stderr="error", failed=True),), "build")


def block(text, info="c"):
    return f"{F}{info}\n{text.removesuffix(chr(10))}\n{F}\n"


def plan_for(name="cohort", task=None, **cohort):
    tasks = {"t": evolve(Task("t", "", "ok\n"), **(task or {}))}
    return Plan(Settings(), {}, {name: evolve(COHORT, **cohort)}, tasks)


def chosen(*replies, name="cohort", **keys):
    """What the last reply submits, after the others have failed."""
    plan, turns = plan_for(name, **keys), []
    for number, content in enumerate(replies, 1):
        reply = ReplyReceived(Key("m", name, "t", 1), number, "model", content)
        result = choose(plan, [*turns, Turn(reply)])
        verdict = Verdict((), "no_code") if result.is_empty else FAILURE
        turns.append(Turn(reply, record_check(reply, result, verdict, plan)))
    return result


def extract(reply, **keys):
    return chosen(reply, **keys).program
