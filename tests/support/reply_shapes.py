"""A reply as each API words it, whole and as a stream. The SDKs' own types check these shapes."""

import json
import re
from typing import NamedTuple


class Reply(NamedTuple):
    """`read` and `written` are parts of the `prompt` tokens."""

    text: str = "print(1)"
    prompt: int = 10
    output: int = 5
    read: int = 0
    written: int = 0
    is_cut_off: bool = False

    @property
    def pieces(self):
        return re.findall(r".{1,4}", self.text, re.DOTALL)


def chat_document(reply):
    details = {"cached_tokens": reply.read, "cache_write_tokens": reply.written}
    message = {"role": "assistant", "content": reply.text}
    reason = "length" if reply.is_cut_off else "stop"
    return {
        "id": "chat-1",
        "object": "chat.completion",
        "created": 1,
        "model": "the-id",
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {
            "prompt_tokens": reply.prompt,
            "completion_tokens": reply.output,
            "total_tokens": reply.prompt + reply.output,
            "prompt_tokens_details": details,
        },
    }


def chat_events(reply):
    whole = chat_document(reply)
    frame = whole | {"object": "chat.completion.chunk", "choices": [], "usage": None}

    def chunk(delta, reason=None):
        return frame | {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}

    return [
        chunk({"role": "assistant", "content": ""}),
        *(chunk({"content": piece}) for piece in reply.pieces),
        chunk({}, whole["choices"][0]["finish_reason"]),
        frame | {"usage": whole["usage"]},
        "[DONE]",
    ]


def messages_document(reply):
    return {
        "id": "msg-1",
        "type": "message",
        "role": "assistant",
        "model": "the-id",
        "content": [{"type": "text", "text": reply.text}],
        "stop_reason": "max_tokens" if reply.is_cut_off else "end_turn",
        "usage": {
            "input_tokens": reply.prompt - reply.read - reply.written,
            "cache_read_input_tokens": reply.read,
            "cache_creation_input_tokens": reply.written,
            "output_tokens": reply.output,
        },
    }


def messages_events(reply):
    whole = messages_document(reply)
    opening = {"content": [], "stop_reason": None, "usage": whole["usage"] | {"output_tokens": 1}}
    deltas = ({"type": "text_delta", "text": piece} for piece in reply.pieces)
    ending = {"stop_reason": whole["stop_reason"]}
    return [
        {"type": "message_start", "message": whole | opening},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": ending, "usage": {"output_tokens": reply.output}},
        {"type": "message_stop"},
    ]


def responses_document(reply):
    status = "incomplete" if reply.is_cut_off else "completed"
    part = {"type": "output_text", "text": reply.text, "annotations": []}
    item = {"id": "msg-1", "type": "message", "role": "assistant", "status": status}
    return {
        "id": "resp-1",
        "object": "response",
        "created_at": 1,
        "model": "the-id",
        "parallel_tool_calls": False,
        "tool_choice": "none",
        "tools": [],
        "error": None,
        "status": status,
        "incomplete_details": {"reason": "max_output_tokens"} if reply.is_cut_off else None,
        "output": [item | {"content": [part]}],
        "usage": {
            "input_tokens": reply.prompt,
            "input_tokens_details": {
                "cached_tokens": reply.read,
                "cache_write_tokens": reply.written,
            },
            "output_tokens": reply.output,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": reply.prompt + reply.output,
        },
    }


def responses_events(reply):
    whole = responses_document(reply)
    opening = {"status": "in_progress", "output": [], "usage": None, "incomplete_details": None}
    item = whole["output"][0] | {"status": "in_progress", "content": []}
    place = {"item_id": "msg-1", "output_index": 0, "content_index": 0, "logprobs": []}
    events = [
        {"type": "response.created", "response": whole | opening},
        {"type": "response.output_item.added", "output_index": 0, "item": item},
        *({"type": "response.output_text.delta", "delta": p, **place} for p in reply.pieces),
        {"type": f"response.{whole['status']}", "response": whole},
    ]
    return [event | {"sequence_number": number} for number, event in enumerate(events)]


DOCUMENTS = {"chat": chat_document, "messages": messages_document, "responses": responses_document}
EVENTS = {"chat": chat_events, "messages": messages_events, "responses": responses_events}


def encoded(event):
    """One server-sent event. Bytes go as they are."""
    if isinstance(event, bytes):
        return event
    if isinstance(event, str):
        return f"data: {event}\n\n".encode()
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event, ensure_ascii=False)}\n\n".encode()
