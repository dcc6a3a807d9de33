"""What a conversation's last reply submits, and the event that records its check."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from attrs import evolve

from ...events.cohort import Cohort
from ...events.dialogue import Turn
from ...events.plan import Plan
from ...events.task import Submission, Task
from ...events.types import CUT_OFF, ProgramChecked, ReplyReceived
from ..checks.interface import Verdict
from .extraction import program_among
from .feedback import feedback
from .fences import MOST_FENCES, Block, blocks_in
from .labels import blocks_by_file, divided
from .margins import flush_left
from .reasoning import answer_in
from .tags import OTHER_LANGUAGE, OWN, standing
from .unfenced import unfenced_blocks

NO_CODE = Verdict((), "no_code")
_QUOTED_LENGTH = 60


class Chosen(NamedTuple):
    """`passed_over` counts the blocks that might have been the program, and are not.

    If there are any, `note` tells the model which was run.
    """

    program: Submission
    passed_over: int = 0
    note: str = ""

    @property
    def is_empty(self) -> bool:
        return not self.program


def choose(plan: Plan, turns: Sequence[Turn]) -> Chosen:
    """The submission of the last of these turns."""
    *earlier, (reply, _) = turns
    key = reply.conversation
    cohort, task = plan.cohorts[key.cohort], plan.task_for(key.cohort, key.task)
    if reply.origin == "task":
        return Chosen(task.first_attempt or "")
    blocks = _blocks(reply.content, cohort, task)
    attempts = [turn for turn in earlier if turn.submission]
    previous = attempts[-1] if attempts else None
    shown = [previous.program, previous.check.feedback] if previous and previous.check else []
    if task.solution_files:
        last = previous.submission if previous else {}
        return _files(blocks, cohort, task, last if isinstance(last, dict) else {}, shown)
    return _one_file(blocks, cohort, task, shown)


def chosen_anew(plan: Plan, turns: Sequence[Turn]) -> list[Turn]:
    """Recorded turns with today's programs. The feedback stays, as the next reply answered it."""
    anew: list[Turn] = []
    for reply, check in turns:
        if check and reply.origin != "task":
            check = evolve(check, program=choose(plan, [*anew, Turn(reply)]).program)
        anew.append(Turn(reply, check))
    return anew


def _blocks(content: str, cohort: Cohort, task: Task) -> list[Block]:
    text = answer_in(content)
    if cohort.extract == "raw":
        return [Block(text)] if text else []
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    fenced = blocks_in(text, cohort)
    blocks = fenced or unfenced_blocks(text, task.expected_stdout)
    wants_markdown = any(name.endswith(".md") for name in task.solution_files)
    if not wants_markdown and all(_is_a_wrapper(block, cohort) for block in blocks):
        blocks = blocks_in("\n".join(block.text for block in blocks), cohort) or blocks
    if not task.prefix:  # A body that continues the prefix keeps its indentation.
        blocks = [b._replace(text=flush_left(b.text, is_fenced=bool(fenced))) for b in blocks]
    return _numbered(block for block in blocks if not _is_blank(block))


def _is_blank(block: Block) -> bool:
    """White space alone is code if it has the three signs that the Whitespace language needs."""
    return not block.text.strip() and not all(sign in block.text for sign in " \t\n")


def _is_a_wrapper(block: Block, cohort: Cohort) -> bool:
    """Some models put a whole reply, fences and all, in a block of Markdown."""
    is_markdown = block.tag in ("markdown", "md") and standing(block.tag, cohort) != OWN
    return is_markdown and "```" in block.text


def _numbered(blocks: Iterable[Block]) -> list[Block]:
    read = islice(blocks, MOST_FENCES)
    return [block._replace(number=number) for number, block in enumerate(read, 1)]


def _one_file(blocks: list[Block], cohort: Cohort, task: Task, shown: list[str]) -> Chosen:
    if not blocks:
        return Chosen("")
    block = program_among(blocks, cohort, task, shown)
    if not (passed_over := _passed_over(blocks, [block], cohort, task)):
        return Chosen(block.text)
    opening = block.text.strip().partition("\n")[0][:_QUOTED_LENGTH]
    which = f"{block.number} of {len(blocks)}"
    return Chosen(block.text, passed_over, f"Only code block {which} was run. It begins: {opening}")


def _files(
    blocks: list[Block], cohort: Cohort, task: Task, last: dict[str, str], shown: list[str]
) -> Chosen:
    """A file that the reply leaves out keeps its last version."""
    names = task.solution_files
    blocks = _numbered(divided(blocks, names))
    found = blocks_by_file(blocks, names, task.files | last, cohort)
    taken = {name: program_among(found[name], cohort, task, shown) for name in found}
    files = last | {name: block.text for name, block in taken.items()}
    program = {name: files[name] for name in names if name in files} if taken else ""
    if not (passed_over := _passed_over(blocks, list(taken.values()), cohort, task)):
        return Chosen(program)
    run = ", ".join(f"block {block.number} as {name}" for name, block in taken.items())
    note = f"Of the reply's code blocks, these were run: {run or 'none'}."
    return Chosen(program, passed_over, f"{note} The files to write are {', '.join(names)}.")


def _passed_over(blocks: list[Block], taken: list[Block], cohort: Cohort, task: Task) -> int:
    """Copies of what was run, the task's own example, commands and data do not count."""
    if len(blocks) == len(taken):
        return 0
    known = {text.strip() for text in (task.stdin, task.expected_stdout, *(b.text for b in taken))}
    numbers = {block.number for block in taken}
    return sum(
        block.number not in numbers
        and block.text.strip() not in known
        and (not block.tag or standing(block.tag, cohort) in (OWN, OTHER_LANGUAGE))
        for block in blocks
    )


def record_check(
    reply: ReplyReceived, chosen: Chosen, verdict: Verdict, plan: Plan
) -> ProgramChecked:
    key, error_class, text = reply.conversation, verdict.error_class, ""
    if error_class:
        cohort = plan.cohorts[key.cohort]
        text = feedback(verdict, cohort, plan.task_for(key.cohort, key.task), plan.settings)
        if chosen.note and cohort.feedback != "none":
            text += f"\n{chosen.note}"
        if reply.finish_reason in CUT_OFF:
            error_class = "truncated"
            if cohort.feedback != "none":
                text += "\nThe reply was cut off at the output limit."
    stored = None if chosen.program == reply.content else chosen.program
    return ProgramChecked(
        key, reply.turn, stored, verdict.steps, error_class, text, chosen.passed_over
    )
