"""The result of `recheck`, for the terminal and as JSON."""

from collections.abc import Iterator

from attrs import asdict

from ..analysis.rechecked import Move, MoveKind, Rechecked, Rewording
from .layout import Table, counted
from .text import one_line

_HEADINGS: dict[MoveKind, str] = {
    "regression": "Regressions",
    "improvement": "Improvements",
    "other": "Other failures than before",
    "unmeasured": "Not measured",
}
_LONGEST_LINE = 300


def rechecked_text(result: Rechecked) -> str:
    return "\n\n".join((*_sections(result), _conclusion(result)))


def rechecked_json(result: Rechecked) -> dict[str, object]:
    def rows(items: list[Move] | list[Rewording]) -> list[dict[str, object]]:
        return [{**asdict(item), "conversation": item.conversation._asdict()} for item in items]

    tallies = sorted(result.tallies.items())
    return {
        "toolchains": result.toolchains,
        "checked": result.checked,
        "skipped": result.skipped,
        "moved": rows(result.moved),
        "unmeasured": rows(result.unmeasured),
        "reworded": rows(result.reworded),
        "scores": [{"model": m, "cohort": c, **asdict(tally)} for (m, c), tally in tallies],
    }


def _sections(result: Rechecked) -> Iterator[str]:
    for kind, heading in _HEADINGS.items():
        if moves := [move for move in (*result.moved, *result.unmeasured) if move.kind == kind]:
            yield "\n".join((f"{heading}:", *map(_move, moves)))
    if result.reworded:
        yield "\n".join(("Diagnostics whose wording changed:", *map(_rewording, result.reworded)))
    if result.regressions or result.improvements:
        yield _scores(result)


def _move(move: Move) -> str:
    now = f"not measured: {move.now}" if move.kind == "unmeasured" else move.now
    why = " (another program was taken from the reply)" if move.other_program else ""
    line = one_line(f"{move.conversation.name} turn {move.turn}: {move.before} -> {now}{why}")
    return f"{line}\n  {one_line(move.message[:_LONGEST_LINE])}" if move.message else line


def _rewording(each: Rewording) -> str:
    lines = (
        f"{counted(each.count, 'turn')}, such as {each.conversation.name} turn {each.turn}",
        f"  - {each.before[:_LONGEST_LINE]}",
        f"  + {each.now[:_LONGEST_LINE]}",
    )
    return "\n".join(map(one_line, lines))


def _scores(result: Rechecked) -> str:
    header = ("model", "cohort", "conversations", "first attempt", "green", "cut short")
    rows = [
        (
            *names,
            str(tally.conversations),
            f"{tally.first_attempt_before} -> {tally.first_attempt_now}",
            f"{tally.green_before} -> {tally.green_now}",
            str(tally.cut_short),
        )
        for names, tally in sorted(result.tallies.items())
    ]
    return Table("", header, rows, figures=range(2, len(header))).as_text()


def _conclusion(result: Rechecked) -> str:
    sentences = [f"{len(result.moved)} of {result.checked} verdicts moved."]
    if result.moved:
        worse, better = len(result.regressions), len(result.improvements)
        sentences.append(f"{counted(worse, 'regression')}, {counted(better, 'improvement')}.")
    if result.unmeasured:
        sentences.append(f"{len(result.unmeasured)} could not be measured.")
    if result.skipped:
        skipped = counted(result.skipped, "program")
        sentences.append(f"Not checked: {skipped} whose task or cohort is no longer there.")
    return " ".join(sentences)
