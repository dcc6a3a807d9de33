"""Whole conversations, one at a time, so that finished ones never pile up in memory."""

from collections.abc import Iterable, Iterator

from ...events.dialogue import Turn
from ...events.plan import Key
from ...events.types import MEASURED, ConversationEnded, Event, ProgramChecked, ReplyReceived


def transcripts(events: Iterable[Event]) -> Iterator[tuple[Key, list[Turn]]]:
    """Each conversation that has a reply: measured ones as they end, then the rest."""
    open_turns: dict[Key, list[Turn]] = {}
    for event in events:
        match event:
            case ReplyReceived():
                open_turns.setdefault(event.conversation, []).append(Turn(event))
            case ProgramChecked():
                turns = open_turns[event.conversation]
                turns[-1] = Turn(turns[-1].reply, event)
            case ConversationEnded() if event.status in MEASURED:
                yield event.conversation, open_turns.pop(event.conversation)
            case _:
                pass
    yield from open_turns.items()
