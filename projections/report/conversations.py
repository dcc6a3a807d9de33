"""A run's conversations, as the data that the page's scripts show.

The index has a short row for each. Its turns are a block of JSON of their own, which the page
parses only when that conversation is opened.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from typing import TypeVar

import orjson

from ...events.dialogue import Turn
from ...events.model import currency_of
from ...events.plan import Key
from ..analysis.diagnostics import Diagnostics
from ..folds.ordering import in_order
from ..folds.replay import Replay
from ..folds.scores import Score, Scores
from ..render.figures import label_text
from ..render.layout import counted, money
from ..render.show import outcome_of, prompt_of, remarks_on, withheld_from
from ..render.text import for_terminal, one_line
from .words import Ending, class_in_words, ending_of

T = TypeVar("T", bound=Hashable)
Finisher = Callable[[Scores, Score], str]
"""Gives the command that would finish an unmeasured conversation, if there is one."""

_LONGEST_ASIDE = 10_000  # Characters of reasoning or of a withheld diagnostic.


class Conversations:
    """Reads the log once. `side` is A or B where a page shows two runs."""

    def __init__(self, replay: Replay, finisher: Finisher, side: str = "") -> None:
        self.side = side
        self.scores = replay.state.scores
        self.diagnostics = Diagnostics(self.scores.plan)
        self._finisher = finisher
        self._numbers = {key: number for number, key in enumerate(self.scores.rows)}
        self._transcripts = in_order(self._read(replay))
        self._open = replay.state.open

    def _read(self, replay: Replay) -> Iterator[tuple[int, bytes]]:
        for key, turns in replay.conversations():
            self.diagnostics.add(key, turns)
            yield self._numbers[key], orjson.dumps([_turn(turn) for turn in turns])

    def name(self, *parts: object) -> str:
        """What a link calls a conversation or a diagnostic. It outlasts a resume."""
        return one_line("/".join(map(str, (self.side, *parts) if self.side else parts)))

    def unfinished(self) -> list[tuple[tuple[Ending, str], int]]:
        """Each way of going unmeasured, with its command, and how many conversations went so."""
        rows = (row for row in self.scores.rows.values() if not row.measured)
        return Counter(map(self._ending, rows)).most_common()

    def blocks(self) -> Iterator[tuple[str, bytes]]:
        """Each block of JSON with its id."""
        prompts: dict[str, int] = {}
        yield f"index{self.side}", orjson.dumps(self._index(prompts))
        yield f"prompts{self.side}", orjson.dumps([for_terminal(prompt) for prompt in prompts])
        yield from ((f"turns{self.side}-{number}", turns) for number, turns in self._transcripts)

    def _ending(self, row: Score) -> tuple[Ending, str]:
        command = "" if row.measured else one_line(self._finisher(self.scores, row))
        return ending_of(row, self.scores), command

    def _index(self, prompts: dict[str, int]) -> dict[str, object]:
        """The numbers in a row point into the lists beside it, and into `prompts`."""
        plan = self.scores.plan
        currency = currency_of(plan.models)
        tasks = {name: number for number, name in enumerate(plan.tasks)}
        arms = [(model, cohort) for model in plan.models for cohort in plan.cohorts]
        columns = {arm: number for number, arm in enumerate(arms)}
        asked = {
            pair: _number(prompts, prompt_of(plan, Key("", *pair, 1))) for pair in plan.pairs()
        }
        endings: dict[tuple[Ending, str, str], int] = {}
        rows = [
            (
                tasks[key.task],
                columns[key.model, key.cohort],
                key.sample,
                _number(endings, (*self._ending(row), self._detail(row))),
                row.turns,
                asked[key.cohort, key.task],
                row.tokens,
                money(row.cost, currency) if row.cost and not row.unpriced else "",
                int("compiler_crash" in row.failures),
            )
            for key, row in self.scores.rows.items()
        ]
        return {
            "side": self.side,
            "origin": origin_of(self.scores),
            "arms": [tuple(map(one_line, arm)) for arm in arms],
            "tasks": [
                (
                    one_line(task.id),
                    one_line(task.title),
                    [(one_line(name), one_line(label_text(v))) for name, v in task.meta.items()],
                )
                for task in plan.tasks.values()
            ],
            "endings": [
                {**ending._asdict(), "command": command, "detail": _clipped(detail)}
                for ending, command, detail in endings
            ],
            "rows": rows,
            "diagnostics": [
                (
                    self.name(each.cohort, each.error_class, each.signature),
                    one_line(f"{class_in_words(each.error_class)}: {each.signature}"),
                    [(self._numbers[key], turn) for key, turn in each.conversations.items()],
                )
                for each in self.diagnostics.ranked()
            ],
        }

    def _detail(self, row: Score) -> str:
        """What the provider or the toolchain said as the conversation was cut short."""
        if row.cause and row.key in self._open:
            return self._open[row.key].detail
        return self.scores.stop.detail if row.status == "unfinished" and self.scores.stop else ""


def origin_of(scores: Scores) -> str:
    """Empty where the replies came from the models during the run."""
    if scores.plan.imported is not None:
        return "Imported replies, generated elsewhere."
    return "" if scores.plan.mock is None else "Scripted replies, from a mock file: no real model."


def _number(seen: dict[T, int], value: T) -> int:
    return seen.setdefault(value, len(seen))


def _turn(turn: Turn) -> dict[str, object]:
    submission, reply = turn.submission, for_terminal(turn.reply.content)
    named = {"": submission} if isinstance(submission, str) else submission
    files = [(one_line(name), for_terminal(text)) for name, text in named.items() if name or text]
    first = files[0][1] if files else ""
    parts = {
        "kind": _kind(turn),
        "outcome": one_line(class_in_words(outcome_of(turn))),
        "remarks": remarks_on(turn),
        "files": files,
        # The page joins these around the first file, which is most of a reply.
        "around": reply.split(first) if first else [reply],
        "feedback": for_terminal(turn.check.feedback) if turn.check else "",
        "withheld": _clipped(withheld_from(turn)),
        "reasoning": _clipped(turn.reply.reasoning),
    }
    return {name: value for name, value in parts.items() if value}


def _kind(turn: Turn) -> str:
    if turn.check is None:
        return "unmeasured"
    if turn.check.error_class == "compiler_crash":
        return "failed crashed"
    return "failed" if turn.check.error_class else "green"


def _clipped(text: str) -> str:
    rest = len(text) - _LONGEST_ASIDE
    more = f"\n[{counted(rest, 'more character')} in the log]" if rest > 0 else ""
    return for_terminal(text[:_LONGEST_ASIDE]) + more
