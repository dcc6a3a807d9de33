"""OpenAI's Responses API."""

from collections.abc import Collection, Mapping
from io import StringIO

from ....events.dialogue import Message
from ....events.model import Model
from ..complaints import complaint_in
from ..documents import at, items, joined, string, text
from ..draft import Draft
from .interface import (
    BREAKPOINT,
    ONLY_BREAKPOINTS,
    Fields,
    marked,
    refuse_chat_settings,
    takes_breakpoints,
)

_INCOMPLETE = {"max_output_tokens": "length", "content_filter": "content_filter"}


class Responses:
    route = "/responses"

    def fields(self, model: Model) -> Fields:
        refuse_chat_settings(model, self.cap_field(model), effort="reasoning")
        return {"store": False}

    def cap_field(self, model: Model) -> str:
        return "max_output_tokens"

    def stream_fields(self, host: str) -> Fields:
        return {"stream": True}

    def needs_marks(self, model: Model) -> bool:
        return takes_breakpoints(model)

    def prompt(self, model: Model, messages: list[Message], marks: Collection[int]) -> Fields:
        # An answer cannot carry a mark, so the question before it does.
        marks = {mark - 1 if messages[mark]["role"] == "assistant" else mark for mark in marks}
        parts = marked(messages, marks, {"type": "input_text", **BREAKPOINT})
        # OpenAI infers an item's type, but llama.cpp does not.
        prompt: Fields = {"input": [{"type": "message", **message} for message in parts]}
        return prompt | ONLY_BREAKPOINTS if marks else prompt

    def read(self, draft: Draft, document: object) -> None:
        draft.update_counts(at(document, "usage"))
        output, status = at(document, "output"), string(at(document, "status"))
        if items(output):  # It repeats all that was streamed.
            draft.content, draft.reasoning = StringIO(), StringIO()
        for item in items(output):
            _read_item(draft, item)
        draft.has_begun |= output is not None
        if status == "completed":
            draft.finish_reason = "stop"
        elif status:
            reason = string(at(document, "incomplete_details", "reason"))
            draft.finish_reason = _INCOMPLETE.get(reason, "abort")

    def read_event(self, draft: Draft, event: Mapping[str, object]) -> None:
        match event.get("type"):
            case "response.output_text.delta":
                draft.content.write(string(event.get("delta")))
            case "response.output_item.added":
                draft.has_begun = True
            case "response.completed" | "response.incomplete" | "response.failed":
                draft.has_begun = draft.is_closed = True
                draft.complaint = complaint_in(event.get("response"))
                self.read(draft, event.get("response"))
            case "error" | None:
                draft.complaint = complaint_in(event)
            case _:
                pass


def _read_item(draft: Draft, item: object) -> None:
    parts = at(item, "content")
    if at(item, "type") == "reasoning" or at(item, "phase") == "commentary":
        draft.reasoning.write(joined(parts, "text") or joined(at(item, "summary"), "text"))
    elif at(item, "type") == "message":
        draft.content.write(text(parts))
        draft.refusal.write(joined(parts, "refusal"))
