"""Reading a successful reply in each provider's dialect."""

import json

import orjson
import pytest
from fake_provider import (
    MESSAGES,
    USAGE,
    FakeProvider,
    ask_once,
    attempts,
    completion,
    completion_body,
    error,
    provider_for,
    request,
    respond,
    verdict,
)
from xmodel_harness.events.codec import to_bytes
from xmodel_harness.events.model import Usage


@pytest.mark.parametrize("header", ["X-Request-Id", "x-trace-id"])
def test_a_plain_reply(header):
    reply = ask_once(completion("  <think>x</think>y\n", headers={header: "r-1"}))
    assert (reply.origin, reply.content) == ("model", "  <think>x</think>y\n")
    assert (reply.usage, reply.cost) == (Usage(10, 5), None)
    assert (reply.finish_reason, reply.request_id) == ("stop", "r-1")


@pytest.mark.parametrize(
    "step",
    [
        completion("PQ", reasoning_content="D"),
        completion("PQ", reasoning="D"),
        completion(
            [
                {"type": "thinking", "thinking": [{"type": "text", "text": "D"}]},
                {"type": "text", "text": "P"},
                {"type": "text", "text": "Q"},
            ]
        ),
    ],
)
def test_reasoning_is_kept_apart(step):
    reply = ask_once(step)
    assert (reply.content, reply.reasoning) == ("PQ", "D")


@pytest.mark.parametrize("reason", ["length", "model_length", "repetition"])
def test_a_reply_cut_off_stands_even_without_text(reason):
    reply = ask_once(completion(None, reason))
    assert (reply.content, reply.finish_reason) == ("", reason)


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [("MAX_TOKENS", "length"), ("model_context_window_exceeded", "model_length")],
)
def test_a_reply_is_cut_off_in_any_providers_words(theirs, ours):
    assert ask_once(completion("pri", theirs)).finish_reason == ours


@pytest.mark.parametrize("reason", [None, "eos"])
def test_any_other_finish_reason_is_recorded(reason):
    assert ask_once(completion("P", reason)).finish_reason == reason


def test_an_empty_reply_stands_the_second_time():
    with FakeProvider(completion(None)) as server:
        first, second = attempts(provider_for(server.url, retry_waits=()))
    assert (verdict(first), second.content) == (("empty_reply", "retry"), "")


def test_a_whitespace_program_is_not_empty():
    assert ask_once(completion("   \t\n\t\n \t\n\n\n")).content == "   \t\n\t\n \t\n\n\n"


def test_padding_unknown_fields_and_a_filters_own_error_are_no_fault():
    body = completion_body("P") | {"error": None, "message": "ok", "logprob": float("nan")}
    body["choices"][0]["content_filter_results"] = {"error": {"code": "content_filter_error"}}
    assert ask_once(respond(200, b"\xef\xbb\xbf\n\n " + json.dumps(body).encode())).content == "P"


def test_ill_formed_text_can_be_logged():
    body = json.dumps(completion_body("a\ud835\0\u2028#", "\udc00", reasoning="\ud835")).encode()
    reply = ask_once(respond(200, body.replace(b"#", b"\xff")))
    assert orjson.loads(to_bytes(reply))["content"] == "a\ufffd\0\u2028\ufffd"


ESTIMATE = Usage(5, 2, estimated=True)


@pytest.mark.parametrize(
    ("reported", "expected"),
    [
        (
            {
                "prompt_tokens": 10,
                "completion_tokens": 100,
                "prompt_tokens_details": {"cached_tokens": 5},
                "completion_tokens_details": {"reasoning_tokens": 80},
            },
            Usage(10, 100, 5, 80),
        ),
        ({**USAGE, "total_tokens": 40}, Usage(10, 30)),
        ({**USAGE, "total_tokens": 1}, Usage(10, 5)),
        ({**USAGE, "completion_tokens": None}, Usage(10, 5)),
        ({**USAGE, "prompt_tokens": None}, Usage(10, 5)),
        ({**USAGE, "prompt_cache_hit_tokens": 99}, Usage(10, 5, 10)),
        ({**USAGE, "prompt_tokens": 10.0, "prompt_tokens_details": None}, Usage(10, 5)),
        (
            {**USAGE, "prompt_tokens_details": {"cached_tokens": 2, "cache_write_tokens": 7}},
            Usage(10, 5, 2, cache_write_tokens=7),
        ),
        ({**USAGE, "cache_creation_input_tokens": 7}, Usage(10, 5, cache_write_tokens=7)),
        (
            {
                "prompt_tokens": 10,
                "completion_tokens": 10,
                "completion_tokens_details": {"reasoning_tokens": 500},
            },
            Usage(10, 510, 0, 500),
        ),
        ({"prompt_tokens": 10}, Usage(10, 2, estimated=True)),
        ({"total_tokens": 50}, Usage(48, 2, estimated=True)),
        (None, ESTIMATE),
        ("lots", ESTIMATE),
        *(
            (dict.fromkeys([*USAGE, "cost"], junk), ESTIMATE)
            for junk in (-1, True, "9", 10**30, float("inf"), float("nan"))
        ),
        (dict.fromkeys(USAGE, 0), ESTIMATE),
    ],
)
def test_usage(reported, expected):
    reply = ask_once(completion(usage=reported))
    assert (reply.usage, reply.cost) == (expected, None)


@pytest.mark.parametrize(
    ("cost", "is_byok", "billed"), [(0, True, 0.25), (0.5, True, 0.75), (0.25, False, 0.25)]
)
def test_a_key_of_ones_own_is_billed_beside_the_routers_fee(cost, is_byok, billed):
    money = {"cost": cost, "is_byok": is_byok, "cost_details": {"upstream_inference_cost": 0.25}}
    assert ask_once(completion(usage=USAGE | money)).cost == billed


def test_an_error_for_reaching_the_cap_is_a_billed_turn_that_was_cut_off():
    said = "Could not finish the message because max_tokens or model output limit was reached."
    reply = ask_once(error(400, said), max_tokens=70)
    assert (reply.content, reply.finish_reason) == ("", "length")
    assert reply.usage == Usage(5, 70, estimated=True)


def test_the_worst_case_is_prompt_bytes_plus_the_cap():
    provider = provider_for("http://127.0.0.1/v1", max_tokens=70)
    assert provider.worst_case(request(messages=[{"content": "é"}] * 2)) == Usage(4, 70)


@pytest.mark.parametrize(
    ("counts", "growth", "is_truncated"),
    [
        ([3000, 4000, 3950, 3960], 2000, True),
        ([2048, 2048, 2048], 9000, True),
        ([10, 10, 10], 9000, True),
        ([3000, 4000, 3950], 2000, False),
        ([3000, 3500, 4000], 2000, False),
        ([10] * 5, 1000, False),
        ([1000] * 5, 1000, False),
        ([3000, 3001, 3001], 20, False),
        ([3000, 600, 600], 2000, False),
        ([0, 2048, 2048], 9000, False),
        ([2048, 2048, 0], 9000, False),
    ],
)
def test_silent_truncation_takes_repeated_evidence(counts, growth, is_truncated):
    *earlier, now = counts
    turn = [{"role": "assistant", "content": "x" * growth}, {"role": "user", "content": "No."}]
    asked = request("t", MESSAGES + turn * len(earlier), [Usage(count, 5) for count in earlier])
    with FakeProvider(completion(usage={"prompt_tokens": now, "completion_tokens": 5})) as server:
        outcome = provider_for(server.url).ask(asked)
    if is_truncated:
        assert verdict(outcome) == ("context_truncated", "fail")
        assert outcome.event.usage == Usage(now, 5)
    else:
        assert outcome.content == "print(1)"
