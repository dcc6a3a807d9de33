"""Which of a reply's blocks is the program, by one rule that knows no language.

Of the blocks that define the task's entry point, or else of all, those with the likeliest tag are
read in order. Each replaces the one before, unless it uses it, is a part of it or is an aside.
"""

import re
from collections.abc import Sequence

from ...events.cohort import Cohort
from ...events.task import Task
from .candidates import Candidate, lines_of
from .fences import Block
from .tags import NOT_CODE, standing

# What the prose before a block says of it. Where that is not English, the code alone decides.
_WHOLE = re.compile(
    r"\b(?:final|correct(?:ed)?|fixed|revised|complete|full|whole|better)"
    r"(?:\W*+$|,? (?:[\w+#]++ )?(?:one|version|code|program|solution|script|implementation|answer))"
)
_RETRACTION = re.compile(
    r"\b(?:wrong|incorrect|mistake|bug\b|oops|wait\b|actually|sorry|apolog|scratch|redo|rewrit"
    r"|simplif|again:|instead:|misread|not (?:quite|right|correct)|n[o']t work)"
)
_OPTION = re.compile(r"\b(?:alternativ|if you|(?:can|could) also)")
_ASIDE = re.compile(
    r"\b(?:usage|us(?:e|ing) (?:it|th)|call|test|output|prints?\W*+$|run(?:ning)?\b|example"
    r"|original|previous|before\b|instead of|was:|lines?\W*+$|change[ds]?\b)"
)
_SENTENCE_BREAK = re.compile(r"[.!?]\s|\n")


def program_among(
    blocks: Sequence[Block], cohort: Cohort, task: Task, shown: Sequence[str] = ()
) -> Block:
    """`shown` are the previous attempt and its feedback."""
    if len(blocks) == 1:
        return blocks[0]
    texts = [lines_of(text) for text in (*shown, task.prefix, task.stdin, task.expected_stdout)]
    chosen, *others = _likeliest([Candidate(block, texts) for block in blocks], cohort, task)
    for later in others:
        if _replaces(later, chosen):
            chosen = later
    return chosen.block


def _likeliest(candidates: list[Candidate], cohort: Cohort, task: Task) -> list[Candidate]:
    tags = {each: standing(each.block.tag, cohort) for each in candidates}
    defined = {name for each in candidates if tags[each] != NOT_CODE for name in each.defines}
    if task.prefix:
        defined.add(task.entry_point)

    def doubts(each: Candidate) -> tuple[int, ...]:
        """The weightiest first."""
        is_a_body = task.prefix and each.block.text.startswith((" ", "\t"))
        return (
            tags[each] == NOT_CODE,
            task.entry_point not in each.defines or each.is_quote,
            not (is_a_body or each.defines or defined.isdisjoint(each.calls)),
            not (task.prefix or task.entry_point in each.block.text),
            tags[each],
            each.is_quote,
        )

    doubted = {each: doubts(each) for each in candidates}
    least = min(doubted.values())
    return [each for each in candidates if doubted[each] == least]


def _replaces(later: Candidate, chosen: Candidate) -> bool:
    prose = later.block.lead[-1000:].lower().strip()
    sentence = _SENTENCE_BREAK.split(prose)[-1]
    size = later.size / chosen.size
    is_said_to_be_whole = _WHOLE.search(sentence) and not _OPTION.search(sentence)
    holds_it = chosen.share_in(later) >= 0.9
    if later.is_data and not (chosen.is_data or holds_it):
        return False
    if later.calls & chosen.defines and not holds_it:
        return bool(is_said_to_be_whole) and size > 1
    if is_said_to_be_whole:
        return True
    if _OPTION.search(sentence):
        return False
    if size >= 1.5 and _is_a_step_towards(chosen, later):
        return True
    if _ASIDE.search(sentence) or (size < 0.7 and later.share_in(chosen) > 0.7):
        return False
    is_alike = not chosen.defines or not chosen.defines.isdisjoint(later.defines)
    return bool(_RETRACTION.search(prose)) or (is_alike and size >= 0.5)


def _is_a_step_towards(part: Candidate, whole: Candidate) -> bool:
    is_held = part.share_in(whole) >= 0.6 and part.defines <= whole.defines
    return is_held or (bool(whole.defines) and not part.defines and part.size < 15)
