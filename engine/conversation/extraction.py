"""Which of a reply's blocks is the program, by one rule that knows no language.

Of the blocks that define the task's entry point, or else of all, those with the likeliest tag are
read in order. Each replaces the one before, if it could stand in its place and is no aside.
"""

from collections.abc import Sequence

from ...events.cohort import Cohort
from ...events.task import Task
from .candidates import Candidate, candidates
from .fences import Block
from .introductions import introduction
from .tags import NOT_CODE, UNTAGGED, is_foreign, standing


def program_among(
    blocks: Sequence[Block], cohort: Cohort, task: Task, shown: Sequence[str] = ()
) -> Block:
    """`shown` are the previous attempt and its feedback."""
    if len(blocks) == 1:
        return blocks[0]
    quotable = (*shown, task.prefix, task.stdin, task.expected_stdout)
    chosen, *others = _likeliest(candidates(blocks, quotable), cohort, task)
    for later in others:
        if _replaces(later, chosen, cohort):
            chosen = later
    return chosen.block


def _likeliest(offered: list[Candidate], cohort: Cohort, task: Task) -> list[Candidate]:
    standings = {each: _standing(each, cohort) for each in offered}
    defined = {name for each in offered if standings[each] != NOT_CODE for name in each.defines}
    if task.prefix:
        defined.add(task.entry_point)

    def doubts(each: Candidate) -> tuple[int, ...]:
        """Reasons not to take it, the weightiest first."""
        is_a_body = task.prefix and each.block.text.startswith((" ", "\t"))
        is_only_usage = not (is_a_body or each.defines or defined.isdisjoint(each.calls))
        defines_the_entry_point = task.entry_point in each.defines and not each.is_quote
        names_the_entry_point = task.prefix or task.entry_point in each.block.text
        return (
            standings[each] == NOT_CODE,
            each.is_stub,
            not defines_the_entry_point,
            is_only_usage,
            not names_the_entry_point,
            standings[each],
            each.is_quote,
        )

    doubted = {each: doubts(each) for each in offered}
    least = min(doubted.values())
    return [each for each in offered if doubted[each] == least]


def _standing(candidate: Candidate, cohort: Cohort) -> int:
    """A tag of another language may be a slip, as `cpp` for C, so it counts as none."""
    tag = candidate.block.tag
    found = standing(tag, cohort)
    if found == UNTAGGED and candidate.is_command(cohort.extension):
        return NOT_CODE
    return UNTAGGED if is_foreign(tag, cohort) else found


def _replaces(later: Candidate, chosen: Candidate, cohort: Cohort) -> bool:
    """The first rule that fits decides, so the surest come first."""
    said = introduction(later.block.lead)
    growth = later.size / chosen.size
    holds_the_chosen = chosen.share_in(later) >= 0.9
    is_output = later.is_data and not (chosen.is_data or holds_the_chosen)
    is_usage = later.calls & chosen.defines and not holds_the_chosen
    is_a_translation = later.block.tag != chosen.block.tag and is_foreign(later.block.tag, cohort)
    is_an_excerpt = growth < 0.7 and later.share_in(chosen) > 0.7
    if is_output:
        return False
    if is_usage:
        return said.is_final and growth > 1
    if is_a_translation and chosen.is_code:
        return False
    if said.is_final or said.is_option:
        return said.is_final
    if growth >= 1.5 and _is_a_step_towards(chosen, later):
        return not (said.is_faulty and chosen.defines)
    if said.is_faulty or is_an_excerpt:
        return False
    if growth >= 0.7 and _is_a_version_of(later, chosen) and not said.is_an_example:
        return True
    is_a_program = growth >= 0.5 and (
        later.is_code or later.share_in(chosen) >= 0.2 or not (chosen.is_code or said.is_aside)
    )
    if said.retracts:
        return is_a_program or not said.is_aside
    return is_a_program and _are_alike(later, chosen) and not said.is_aside


def _are_alike(later: Candidate, draft: Candidate) -> bool:
    """Two programs for one task define or call something in common."""
    if draft.defines:
        return not draft.defines.isdisjoint(later.defines)
    return bool(later.defines or draft.calls & later.calls or not (draft.calls and later.calls))


def _is_a_version_of(later: Candidate, draft: Candidate) -> bool:
    """It defines all that the draft does, or else has much of its text."""
    if later.calls < draft.calls:  # An example calls less, as a constant stands for its input.
        return False
    return draft.defines <= later.defines if draft.defines else draft.share_in(later) >= 0.4


def _is_a_step_towards(part: Candidate, whole: Candidate) -> bool:
    is_held = part.share_in(whole) >= 0.6 and part.defines <= whole.defines
    return is_held or (bool(whole.defines) and not part.defines and part.size < 15)
