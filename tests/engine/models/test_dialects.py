"""What is special to the Messages and Responses APIs."""

import pytest
from fake_provider import MESSAGES, FakeProvider, call, client_for, request, respond, stream
from reply_shapes import DOCUMENTS, EVENTS, Reply, messages_events
from xmodel_harness.engine.models import faults
from xmodel_harness.events.errors import InputError


def sent_to(path, **settings):
    with FakeProvider() as server:
        client_for(server.origin + path, {"KEY": "k"}, **settings).call(request())
    return server.requests[0]


def read(api, **changes):
    return call(respond(200, DOCUMENTS[api](Reply()) | changes), api=api, max_tokens=99)[0]


@pytest.mark.parametrize(
    ("api", "path", "target"),
    [
        *(("messages", path, "/v1/messages") for path in ("", "/v1/", "/v1/messages")),
        ("messages", "/anthropic", "/anthropic/v1/messages"),
        ("responses", "/v1", "/v1/responses"),
        ("responses", "/openai/responses?api-version=1", "/openai/responses?api-version=1"),
    ],
)
def test_routes(api, path, target):
    assert sent_to(path, api=api).target == target


def test_a_messages_request():
    seen = sent_to("/v1", api="messages", api_key_env="KEY", temperature=0.5, cache=False)
    assert {"x-api-key": "k", "anthropic-version": "2023-06-01"}.items() <= seen.headers.items()
    assert seen.body == {
        "model": "the-id",
        "system": "The spec.",
        "messages": MESSAGES[1:],
        "max_tokens": 8192,
        "temperature": 0.5,
        "stream": True,
    }


def test_a_responses_request():
    assert sent_to("/v1", api="responses", temperature="omit").body == {
        "model": "the-id",
        "input": [{"type": "message", **message} for message in MESSAGES],
        "max_output_tokens": 8192,
        "store": False,
        "stream": True,
    }


@pytest.mark.parametrize(
    ("settings", "mend"),
    [
        ({"api": "messages", "body": {"reasoning_effort": "low"}}, "Write output_config"),
        ({"api": "responses", "body": {"reasoning_effort": "low"}}, "Write reasoning"),
        ({"api": "messages", "body": {"seed": 1}}, "has no `seed`"),
        ({"api": "messages", "body": {"system": "Be brief."}}, "decides `system`"),
        ({"api": "responses", "body": {"max_output_tokens": 9}}, "decides `max_output_tokens`"),
        ({"api": "messages", "max_tokens_field": "cap"}, "has only `max_tokens`"),
        ({"url": "http://127.0.0.1/v1/responses"}, 'Set api = "responses"'),
    ],
)
def test_a_setting_that_the_api_would_ignore_is_refused(settings, mend):
    with pytest.raises(InputError, match=mend):
        client_for(**{"url": "http://127.0.0.1/v1", **settings})


@pytest.mark.parametrize("api", EVENTS)
def test_a_reply_at_the_cap_is_cut_off(api):
    assert call(stream(*EVENTS[api](Reply(is_cut_off=True))), api=api)[0].finish_reason == "length"


def test_thinking_is_kept_apart():
    blocks = [
        {"type": "thinking", "thinking": "D", "signature": "s"},
        {"type": "redacted_thinking", "data": "x"},
        {"type": "text", "text": "P"},
    ]
    start, *rest = messages_events(Reply("P"))
    deltas = [
        {"type": "thinking_delta", "thinking": "D"},
        {"type": "signature_delta", "signature": "s"},
    ]
    thinking = [{"type": "content_block_delta", "delta": delta} for delta in deltas]
    streamed, _ = call(stream(start, {"type": "ping"}, *thinking, *rest), api="messages")
    for reply in (read("messages", content=blocks), streamed):
        assert (reply.content, reply.reasoning) == ("P", "D")


def test_reasoning_and_commentary_are_kept_apart():
    def message(phase, text):
        part = {"type": "output_text", "text": text}
        return {"type": "message", "phase": phase, "content": [part]}

    reasoning = {"type": "reasoning", "summary": [{"type": "summary_text", "text": "A"}]}
    output = [reasoning, message("commentary", "B"), message("final_answer", "P")]
    reply = read("responses", output=output)
    assert (reply.content, reply.reasoning) == ("P", "AB")


def test_how_a_reply_may_end():
    full = read("messages", stop_reason="model_context_window_exceeded")
    at_the_cap = read("responses", usage={"input_tokens": 10, "output_tokens": 99})
    assert (full.finish_reason, at_the_cap.finish_reason) == ("model_length", "length")
    refusal = {"type": "message", "content": [{"type": "refusal", "refusal": "No."}]}
    for withheld in (
        read("messages", stop_reason="refusal"),
        read("responses", output=[refusal]),
        read("responses", status="incomplete", incomplete_details={"reason": "content_filter"}),
    ):
        assert (withheld.fault, withheld.usage.total) == (faults.FILTERED, 15)
    assert read("responses", status="cancelled").fault is faults.ABORTED
    assert read("responses", status="failed", error={"code": "x"}).fault is faults.SERVER_ERROR
