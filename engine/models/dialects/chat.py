"""Chat completions, as OpenAI defined them and as other servers vary them."""

from collections.abc import Collection, Mapping

from ....events.dialogue import Message
from ....events.model import Model
from ..complaints import complaint_in
from ..documents import at, items, joined, string, table, text
from ..draft import Draft
from .interface import (
    BREAKPOINT,
    CACHE_CONTROL,
    ONLY_BREAKPOINTS,
    Fields,
    marked,
    takes_breakpoints,
)


class Chat:
    route = "/chat/completions"

    def fields(self, model: Model) -> Fields:
        return {}

    def cap_field(self, model: Model) -> str:
        return model.max_tokens_field

    def stream_fields(self, host: str) -> Fields:
        if host == "api.mistral.ai":  # It has no such options, and sends usage unasked.
            return {"stream": True}
        return {"stream": True, "stream_options": {"include_usage": True}}

    def needs_marks(self, model: Model) -> bool:
        """A router passes marks on to the models that it names `anthropic/...`."""
        return takes_breakpoints(model) or model.id.startswith("anthropic/")

    def prompt(self, model: Model, messages: list[Message], marks: Collection[int]) -> Fields:
        if not marks:
            return {"messages": messages}
        if takes_breakpoints(model):
            part = {"type": "text", **BREAKPOINT}
            return {"messages": marked(messages, marks, part), **ONLY_BREAKPOINTS}
        return {"messages": marked(messages, marks, {"type": "text", **CACHE_CONTROL})}

    def read(self, draft: Draft, document: object) -> None:
        choice = table(at(document, "choices", 0))
        _read_counts(draft, table(document))
        _read_choice(draft, choice, choice.get("message"))

    def read_event(self, draft: Draft, event: Mapping[str, object]) -> None:
        choices = items(event.get("choices"))
        choice = table(choices[0]) if choices else {}
        delta = choice.get("delta")
        if delta is None and not draft.length:  # Some gateways send a whole reply as one event.
            delta = choice.get("message")
        if event.get("usage") or "timings" in event:
            _read_counts(draft, event)
        _read_choice(draft, choice, delta)
        if not (choice or event.get("usage")) or "error" in event or "error" in choice:
            draft.complaint = complaint_in(event)
        if groq := table(event.get("x_groq")):
            draft.update_counts(groq.get("usage"))
            draft.complaint = draft.complaint or complaint_in({"error": groq.get("error")})


def _read_choice(draft: Draft, choice: Fields, message: object) -> None:
    if reason := string(choice.get("finish_reason")):
        draft.finish(reason)
    get = table(message).get
    draft.has_begun |= bool(reason) or isinstance(message, dict)
    content = get("content")
    if isinstance(content, str):
        draft.content.write(content)
    elif parts := items(content):
        draft.content.write(text(parts))
        draft.reasoning.write(joined(parts, "thinking"))
        draft.refusal.write(joined(parts, "refusal"))
    elif content:
        draft.unreadable = str(content)
    if reasoning := get("reasoning_content") or get("reasoning"):
        draft.reasoning.write(text(reasoning))
    if refusal := get("refusal"):
        draft.refusal.write(string(refusal))


def _read_counts(draft: Draft, document: Mapping[str, object]) -> None:
    draft.update_counts(document.get("usage"))
    if hits := at(document, "timings", "cache_n"):  # From llama.cpp.
        draft.update_counts({"cached_tokens": hits})
