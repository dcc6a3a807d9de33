"""The ranking of diagnostics, for the terminal and as JSON."""

import textwrap
from collections.abc import Iterator, Sequence

from ..analysis.diagnostics import Diagnostic
from .layout import counted, paragraph
from .text import for_terminal, one_line

_MOST_LINES = 12
_LONGEST_LINE = 200


def diagnostics_text(ranked: Sequence[Diagnostic], top: int) -> str:
    """Every compiler crash, and the `top` of the others."""
    if not ranked:
        return "No turn failed.\n"
    crashes = [each for each in ranked if each.is_crash]
    others = [each for each in ranked if not each.is_crash]
    blocks: list[str] = []
    if crashes:
        blocks += ["Compiler crashes", *_entries(crashes, 1)]
    if others:
        blocks += ["Diagnostics, by the turns that they blocked and no green turn followed"]
        blocks += _entries(others[:top], len(crashes) + 1)
    if rest := others[top:]:
        blocks.append(paragraph(f"{len(rest):,} more. Raise --top, or add --json for all."))
    return "\n\n".join(blocks) + "\n"


def diagnostic_record(diagnostic: Diagnostic) -> dict[str, object]:
    smallest = diagnostic.smallest
    return {
        "cohort": diagnostic.cohort,
        "error_class": diagnostic.error_class,
        "signature": diagnostic.signature,
        "conversations": len(diagnostic.conversations),
        "blocked": len(diagnostic.blocked),
        "retried": diagnostic.retried,
        "repaired": diagnostic.repaired,
        "repeated": diagnostic.repeated,
        "smallest": {
            **smallest.conversation._asdict(),
            "turn": smallest.turn,
            "program": smallest.program,
            "message": smallest.message,
        },
        "turns": [{**key._asdict(), "turn": turn} for key, turn in diagnostic.blocked],
    }


def _entries(diagnostics: Sequence[Diagnostic], first: int) -> Iterator[str]:
    for rank, each in enumerate(diagnostics, first):
        smallest = each.smallest
        source = f"{one_line(smallest.conversation.name)}, turn {smallest.turn}"
        lines = [_counts(each)]
        if smallest.program.strip():
            lines += [f"Smallest program ({source}):", _excerpt(smallest.program)]
        else:
            lines += [f"For example: {source}."]
        if smallest.message:
            lines += ["Its message:", _excerpt(smallest.message)]
        title = one_line(f"{rank}. [{each.cohort}] {each.error_class}: {each.signature}")
        yield title + "\n" + textwrap.indent("\n".join(lines), "   ")


def _counts(each: Diagnostic) -> str:
    conversations = counted(len(each.conversations), "conversation")
    blocked = f"Blocked {counted(len(each.blocked), 'turn')} in {conversations}."
    if not each.retried:
        return blocked
    return (
        f"{blocked} Of {each.retried:,} tried again, {each.repaired:,} went green "
        f"and {each.repeated:,} met it again."
    )


def _excerpt(text: str) -> str:
    lines = text.strip("\n").split("\n")
    shown = [
        f"| {for_terminal(line[:_LONGEST_LINE])}{'...' if line[_LONGEST_LINE:] else ''}".rstrip()
        for line in lines[:_MOST_LINES]
    ]
    if rest := lines[_MOST_LINES:]:
        shown.append(f"({counted(len(rest), 'more line')} in --json)")
    return textwrap.indent("\n".join(shown), "  ")
