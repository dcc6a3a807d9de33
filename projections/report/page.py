"""report.html: one file that works offline.

Each conversation is a block of JSON that the page parses only when it is opened.
"""

import base64
import hashlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TextIO

import orjson

from ...events.dialogue import Turn
from ...events.plan import Key
from ..analysis.arms import Arm, arms_of
from ..analysis.compare import compare_arms
from ..analysis.diagnostics import Obstacle, Obstacles
from ..folds.ordering import in_order
from ..folds.scores import Scores
from ..render.facts import cautions, ending, facts
from ..render.figures import figures
from ..render.layout import MISSING, counted, percent
from ..render.show import outcome_of, prompt_of, remarks_on, withheld_from
from ..render.text import for_html, for_terminal, one_line
from ..render.verdict import verdicts
from .charts import charts

_MOST_OBSTACLES = 12
_LONGEST_ASIDE = 10_000  # Characters of reasoning or of a withheld diagnostic.


def write_report(
    scores: Scores, conversations: Iterable[tuple[Key, list[Turn]]], out: TextIO
) -> None:
    obstacles = Obstacles()
    transcripts = in_order(_transcripts(scores, conversations, obstacles))
    arms = arms_of(scores)
    comparisons = compare_arms(arms)
    style, script = _asset("report.css"), _asset("report.js")
    plan = scores.plan
    out.write(
        _asset("report.html").format(
            style=style,
            style_hash=_hash(style),
            script_hash=_hash(script),
            title=for_html(" vs ".join(plan.cohorts)),
            scope=for_html(
                f"{counted(len(plan.tasks), 'task')}, {counted(len(scores.rows), 'conversation')} "
                f"with {', '.join(plan.models)}"
            ),
            cautions="".join(f"<p class=caution>{for_html(text)}</p>" for text in cautions(scores)),
            verdicts="".join(
                f"<div class={'decided' if decided else 'undecided'}><h2>{for_html(claim)}</h2>"
                f"<p>{for_html(reasons)}</p></div>"
                for claim, reasons, decided in verdicts(comparisons)
            ),
            charts=charts(scores, arms),
            obstacles="".join(_obstacles(name, obstacles.ranked(name)) for name in plan.cohorts),
            figures="".join(table.as_html() for table in figures(scores, arms, comparisons)),
            facts="".join(f"<dt>{name}<dd>{for_html(text)}" for name, text in facts(scores)),
        )
    )
    out.write(_data_block("index", orjson.dumps(_index(scores, arms))))
    out.writelines(_data_block(f"turns-{number}", data) for number, data in transcripts)
    out.write(f"<script>{script}</script>\n")


def _asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _data_block(name: str, data: bytes) -> str:
    inert = data.replace(b"<", rb"\u003c").decode()
    return f'<script type="application/json" id="{name}">{inert}</script>\n'


def _transcripts(
    scores: Scores, conversations: Iterable[tuple[Key, list[Turn]]], obstacles: Obstacles
) -> Iterator[tuple[int, bytes]]:
    """Each conversation's number and JSON, noting its obstacles on the way."""
    numbers = {key: number for number, key in enumerate(scores.rows)}
    for key, all_turns in conversations:
        turns = all_turns[: scores.max_turns]
        pattern = scores.plan.cohorts[key.cohort].error_pattern
        obstacles.add(numbers[key], key.cohort, pattern, turns)
        yield numbers[key], orjson.dumps([_turn(turn) for turn in turns])


def _turn(turn: Turn) -> dict[str, object]:
    program, reply = for_terminal(turn.program), for_terminal(turn.reply.content)
    parts = {
        "outcome": one_line(outcome_of(turn)),
        "remarks": remarks_on(turn),
        "program": program,
        # The page joins these around the program, which is most of a reply.
        "around": reply.split(program) if program else [reply],
        "feedback": for_terminal(turn.check.feedback) if turn.check else "",
        "withheld": _clipped(withheld_from(turn)),
        "reasoning": _clipped(turn.reply.reasoning),
    }
    return {name: value for name, value in parts.items() if value}


def _clipped(text: str) -> str:
    rest = len(text) - _LONGEST_ASIDE
    more = f"\n[{counted(rest, 'more character')} in the log]" if rest > 0 else ""
    return for_terminal(text[:_LONGEST_ASIDE]) + more


def _index(scores: Scores, arms: Sequence[Arm]) -> dict[str, object]:
    """A short row for each conversation, whose numbers point into the lists beside it."""
    plan = scores.plan
    columns = {(arm.model, arm.cohort): number for number, arm in enumerate(arms)}
    tasks = {name: number for number, name in enumerate(plan.tasks)}
    prompts: dict[str, int] = {}
    rows = [
        (
            tasks[key.task],
            columns[key.model, key.cohort],
            key.sample,
            "green" if row.green else "failed" if row.measured else "unmeasured",
            one_line(ending(row, scores)),
            row.turns,
            row.tokens,
            prompts.setdefault(prompt_of(plan, key), len(prompts)),
        )
        for key, row in scores.rows.items()
    ]
    return {
        "scripted": plan.mock is not None,
        "samples": plan.settings.samples,
        "arms": [one_line(arm.name) for arm in arms],
        "tasks": [(one_line(task.id), one_line(task.title)) for task in plan.tasks.values()],
        "prompts": [for_terminal(prompt) for prompt in prompts],
        "rows": rows,
    }


def _obstacles(cohort: str, ranked: Sequence[Obstacle]) -> str:
    heading = f"<article><h3>{for_html(cohort)}</h3>"
    if not ranked:
        return f"{heading}<p class=note>No turn failed.</p></article>"
    rest = ranked[_MOST_OBSTACLES:]
    return (
        f"{heading}<div class=scroll><table class=obstacles><thead><tr><th>class<th>diagnostic"
        "<th class=figure>blocked turns<th class=figure>conversations"
        "<th class=figure>green next<th class=figure>same again<th>examples<tbody>"
        + "".join(map(_obstacle, ranked[:_MOST_OBSTACLES]))
        + "</table></div>"
        + f"<p class=note>{len(rest):,} more; <code>export</code> lists every turn.</p>"
        * bool(rest)
        + "</article>"
    )


def _obstacle(obstacle: Obstacle) -> str:
    shares = (
        percent(count / obstacle.retried) if obstacle.retried else MISSING
        for count in (obstacle.repaired, obstacle.repeated)
    )
    cells = (f"{obstacle.blocked:,}", f"{obstacle.conversations:,}", *shares)
    links = (f'<a href="#c{number}">{n}</a>' for n, number in enumerate(obstacle.examples, 1))
    return (
        f"<tr><td>{for_html(obstacle.error_class)}<td><code>{for_html(obstacle.signature)}</code>"
        f"{''.join(f'<td class=figure>{cell}' for cell in cells)}<td>{''.join(links)}"
    )
