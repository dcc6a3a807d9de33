"""Anthropic's Messages API."""

from collections.abc import Collection, Mapping

from ....events.dialogue import Message
from ....events.model import Model
from ..complaints import complaint_in
from ..documents import at, joined, string, table, text
from ..draft import Draft
from .interface import CACHE_CONTROL, Fields, marked, refuse_chat_settings

# The later version refuses every temperature, even for the models that take one.
VERSION = "2023-06-01"


class Messages:
    route = "/messages"

    def fields(self, model: Model) -> Fields:
        refuse_chat_settings(model, self.cap_field(model), effort="output_config")
        return {}

    def cap_field(self, model: Model) -> str:
        return "max_tokens"

    def stream_fields(self, host: str) -> Fields:
        return {"stream": True}

    def needs_marks(self, model: Model) -> bool:
        return True

    def prompt(self, model: Model, messages: list[Message], marks: Collection[int]) -> Fields:
        system, *turns = marked(messages, marks, {"type": "text", **CACHE_CONTROL})
        if not messages[0]["content"].strip():  # Blank text is refused.
            return {"messages": turns}
        return {"system": system["content"], "messages": turns}

    def read(self, draft: Draft, document: object) -> None:
        draft.update_counts(at(document, "usage"))
        blocks = at(document, "content")
        _read_blocks(draft, blocks)
        _read_ending(draft, document)
        draft.has_begun = blocks is not None or draft.finish_reason is not None

    def read_event(self, draft: Draft, event: Mapping[str, object]) -> None:
        match event.get("type"):
            case "content_block_delta":
                delta = table(event.get("delta"))
                draft.content.write(string(delta.get("text")))
                draft.reasoning.write(string(delta.get("thinking")))
            case "content_block_start":
                _read_blocks(draft, [event.get("content_block")])
            case "message_start":
                draft.has_begun = True
                # Its count of the output is only a placeholder.
                draft.update_counts(table(at(event, "message", "usage")) | {"output_tokens": 0})
            case "message_delta":
                draft.has_begun = True
                draft.update_counts(event.get("usage"))
                _read_ending(draft, event.get("delta"))
            case "message_stop":
                draft.is_closed = True
            case "error" | None:
                draft.complaint = complaint_in(event)
            case _:
                pass


def _read_blocks(draft: Draft, blocks: object) -> None:
    draft.content.write(text(blocks))
    draft.reasoning.write(joined(blocks, "thinking"))


def _read_ending(draft: Draft, ending: object) -> None:
    if reason := string(at(ending, "stop_reason")):
        draft.finish(reason)
