"""The mock file: scripted replies by cohort, task and turn."""

from pathlib import Path

from attrs import asdict, frozen

from ...events.model import Usage
from ...events.plan import Script, Scripted
from ..models.usage import reported_usage
from .files import MOCK_LIMIT, read_json
from .shape import Place, structure


@frozen
class _Usage:
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None
    prompt_tokens_details: dict[str, int | None] | None = None
    completion_tokens_details: dict[str, int | None] | None = None


@frozen
class _Entry:
    content: str = ""
    usage: _Usage = _Usage()
    finish_reason: str = "stop"
    reasoning_content: str = ""


def load_mock(path: Path) -> Script:
    place = Place(str(path))
    data = structure(read_json(path, MOCK_LIMIT), dict[str, dict[str, dict[str, _Entry]]], place)
    return {
        cohort: {
            task: {
                turn: _scripted(turn, e, place / cohort / task / turn) for turn, e in turns.items()
            }
            for task, turns in tasks.items()
        }
        for cohort, tasks in data.items()
    }


def _scripted(turn: str, entry: _Entry, place: Place) -> Scripted:
    if not (turn.isascii() and turn.isdigit()) or turn.startswith("0"):
        raise place.error('is not a turn. Number them "1", "2" and so on.')
    usage = reported_usage(asdict(entry.usage))
    return Scripted(
        entry.content,
        usage if usage.total else Usage(entry.usage.total_tokens or 0),
        entry.finish_reason,
        entry.reasoning_content,
    )
