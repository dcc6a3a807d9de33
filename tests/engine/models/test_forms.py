"""Cache marks, and the plainer forms that a request takes when a server refuses one."""

import pytest
from billing_provider import PRICE, BillingProvider, messages_in
from fake_provider import (
    MESSAGES,
    FakeProvider,
    call,
    client_for,
    completion,
    error,
    request,
    respond,
)
from xmodel_harness.engine.models import faults
from xmodel_harness.events.model import Model, Price, Usage

SPEC = {"role": "system", "content": "spec " * 1000}
EXAMPLE = [{"role": "user", "content": "One."}, {"role": "assistant", "content": "1"}]
REPAIR = [{"role": "assistant", "content": "pri"}, {"role": "user", "content": "No."}]
WINDOW = "This model's maximum context length is 16384 tokens"


def two_calls(*script, **settings):
    with FakeProvider(*script) as server:
        client = client_for(server.url, **settings)
        assert all(client.call(request())[0].content for _ in range(2))
    return [seen.body for seen in server.requests]


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, "Your organization must be verified to stream this model.", param="stream"),
        respond(422, {"detail": [{"type": "extra_forbidden", "loc": ["body", "stream_options"]}]}),
        error(500, "Streaming is not supported"),
        error(501, "No streams here"),
    ],
)
def test_a_server_that_cannot_stream_is_asked_plainly_from_then_on(refusal, capsys):
    sent = two_calls(refusal, completion())
    assert ["stream" in body or "stream_options" in body for body in sent] == [True, False, False]
    assert capsys.readouterr().err.count("calls go on unstreamed") == 1


@pytest.mark.parametrize("step", [error(400, "upstream said no"), error(502, "The stream broke.")])
def test_other_talk_of_streams_is_no_refusal(step):
    assert len(call(step, completion())[1]) == 1


def test_refused_marks_are_left_out_from_then_on(capsys):
    refusal = error(400, "prompt_cache_breakpoint is not supported on this model")
    marked, *plain = two_calls(refusal, completion(), id="gpt-6")
    assert messages_in(marked) == (MESSAGES, [0])
    assert [(body["messages"], body["stream"]) for body in plain] == [(MESSAGES, True)] * 2
    assert "refuses cache marks" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("settings", "marks"),
    [
        ({"api": "messages"}, [0, 2, 5]),
        ({"id": "gpt-5.6-sol"}, [0, 2, 5]),
        ({"id": "anthropic/claude-sonnet-5"}, [0, 2, 5]),
        ({"id": "gpt-6", "api": "responses"}, [0, 1, 5]),
        ({"id": "gpt-5.5", "api": "responses"}, []),
        ({"id": "gpt-5-mini"}, []),
        ({"api": "messages", "cache": False}, []),
    ],
)
def test_marks_end_the_spec_the_examples_and_a_history_and_change_no_text(settings, marks):
    first = [SPEC, *EXAMPLE, MESSAGES[1]]
    _, (sent,) = call(error(500), asked=request("t", first + REPAIR, [Usage()]), **settings)
    assert messages_in(sent) == (first + REPAIR, marks)
    _, (sent,) = call(error(500), asked=request("t", first), **settings)
    assert messages_in(sent) == (first, marks[:-1])


@pytest.mark.parametrize("api", ["chat", "messages", "responses"])
def test_the_spec_is_written_once_then_read_and_priced_as_billed(api):
    with BillingProvider() as server:
        client = client_for(server.url, api=api, id="gpt-6")
        asked = [request(task, [SPEC, {"role": "user", "content": task}]) for task in "abc"]
        usages = [client.call(each)[0].usage for each in asked]
    counts = [(usage.cache_write_tokens, usage.cached_tokens) for usage in usages]
    assert counts == [(1250, 0), (0, 1250), (0, 1250)]
    assert sum(map(Price(**PRICE).of, usages)) == pytest.approx(server.billed)


@pytest.mark.parametrize(
    ("settings", "pays"),
    [
        ({"api": "messages"}, True),
        ({"price": Price(2, 8, 0.5)}, True),
        ({"price": Price(2, 8)}, False),
        ({}, False),
        ({"api": "messages", "cache": False}, False),
    ],
)
def test_warming_pays_for_a_long_prefix_whose_reads_are_cheaper(settings, pays):
    client = client_for("http://127.0.0.1/v1", **settings)
    assert client.warming_pays(request("t", [SPEC, MESSAGES[1]])) == pays
    assert not client.warming_pays(request("t", [MESSAGES[0], SPEC]))


def test_delivery_is_no_part_of_what_reuse_matches_but_the_api_is():
    terms = Model("m", "u").terms
    assert Model("m", "u", stream=False, cache=False, batch=True, patience=1).terms == terms
    assert Model("m", "u", api="messages").terms != terms


@pytest.mark.parametrize(
    ("message", "cap"),
    [
        (f"{WINDOW}. You requested 16428 tokens (8236 in the messages, 8192 in the output)", 8148),
        (f"'max_tokens' is too large: 8192. {WINDOW} and your request has 8236 input tokens", 8148),
        (f"{WINDOW}. You requested about 16428 tokens (8236 of text input, 8192 in output)", 8148),
        ("input length and `max_tokens` exceed context limit: 8236 + 8192 > 16384", 8148),
        (
            "You passed 8193 input tokens and requested 8192 output tokens. "
            "However, the model's context length is only 16384 tokens",
            None,
        ),
        (
            "This model's maximum context length is 8192 tokens. However, you requested 8192 output"
            " tokens and your prompt contains 90 characters (the upper bound for 0 input tokens)",
            None,
        ),
    ],
)
def test_a_cap_that_does_not_fit_is_lowered_for_that_call_alone(message, cap):
    sent = two_calls(error(400, message), completion())
    assert [body.get("max_tokens") for body in sent] == [8192, cap, 8192]


def test_a_prompt_that_fills_the_window_is_still_an_overflow():
    setback, sent = call(error(400, f"{WINDOW} and your request has 16384 input tokens"))
    assert (setback.fault, len(sent)) == (faults.CONTEXT_OVERFLOW, 1)


def test_a_reply_cut_off_by_a_tiny_remainder_is_an_overflow():
    def cut_off_after(room):
        refusal = error(400, f"{WINDOW} and your request has {16384 - room} input tokens")
        usage = {"prompt_tokens": 16384 - room, "completion_tokens": room}
        return call(refusal, completion("pri", "length", usage))[0]

    assert (cut_off_after(9).fault, cut_off_after(9).usage.total) == (
        faults.CONTEXT_OVERFLOW,
        16384,
    )
    assert cut_off_after(4000).finish_reason == "length"
