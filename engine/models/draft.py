"""A reply as far as it has arrived, in the same terms whichever API it came through."""

from io import StringIO

from attrs import Factory, define

from .complaints import Complaint
from .documents import table

# Gateways pass on the words of the provider behind them, so these hold in every API.
_FINISH_REASONS = {
    "end_turn": "stop",
    "stop_sequence": "stop",
    "max_tokens": "length",
    "model_context_window_exceeded": "model_length",
    "refusal": "content_filter",
    "safety": "content_filter",
    "sensitive": "content_filter",
    "recitation": "content_filter",
    "prohibited_content": "content_filter",
    "pause_turn": "abort",
    "network_error": "error",
}


@define
class Draft:
    """`finish_reason` is in the words of chat completions, and `counts` is the reply's `usage`.

    It `has_begun` once anything in a reply's shape has come, and `is_closed` once a stream has
    sent its last event. `unreadable` is text that came in place of a reply, `excess` names a limit
    that it broke, and `break_off` is why it is not whole.
    """

    content: StringIO = Factory(StringIO)
    reasoning: StringIO = Factory(StringIO)
    refusal: StringIO = Factory(StringIO)
    finish_reason: str | None = None
    counts: dict[str, object] = Factory(dict[str, object])
    length_when_counted: int = 0
    has_begun: bool = False
    is_closed: bool = False
    complaint: Complaint | None = None
    unreadable: str = ""
    excess: str = ""
    break_off: Exception | None = None

    @property
    def length(self) -> int:
        return self.content.tell() + self.reasoning.tell() + self.refusal.tell()

    def finish(self, reason: str) -> None:
        self.finish_reason = _FINISH_REASONS.get(reason.lower(), reason)

    def update_counts(self, counts: object) -> None:
        """A stream's counts only grow, so a later 0 or null erases nothing."""
        for name, value in table(counts).items():
            if value or self.counts.get(name) is None:
                self.counts[name] = value
            self.length_when_counted = self.length
