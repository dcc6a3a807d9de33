"""Each error that providers send is retried, fails a conversation or stops the sweep."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from fake_provider import (
    USAGE,
    FakeProvider,
    ask_once,
    attempts,
    completion,
    drop,
    error,
    provider_for,
    raw,
    request,
    respond,
    verdict,
)
from xmodel_harness.events.model import Usage

QUOTA = "You exceeded your current quota, please check your plan and billing details."
OVERFLOW = error(400, code="context_length_exceeded")
AT_ONCE = {"Retry-After": "0"}


def gemini(status, message, *details):
    return respond(status, [{"error": {"code": status, "message": message, "details": details}}])


STEPS = {
    ("billing", "stop"): [
        error(402),
        error(429, QUOTA, code="insufficient_quota"),
        error(429, code="credit_balance_exhausted"),
        error(429, code="project_spend_limit_exceeded"),
        error(429, code="organization_usage_limit_exceeded"),
        error(400, "Your credit balance is too low"),
        error(400, code="blocked_api_access"),
        gemini(429, QUOTA, {"violations": [{"quotaId": "RequestsPerDayPerModel"}]}),
        error(200, code=402),
    ],
    ("context_overflow", "fail"): [
        OVERFLOW,
        error(400, "prompt is too long: 210000 tokens > 200000 maximum"),
        gemini(400, "The input token count exceeds the maximum number of tokens allowed"),
        error(200, code=400, metadata={"error_type": "context_length_exceeded"}),
        error(400, "This model's maximum context length is 4096. Lower max_tokens", param="x"),
        respond(400, {"object": "error", "message": "Prompt too large for model with 32768"}),
        error(400, "Please reduce the length of the messages or completion."),
        error(400, type="exceed_context_size_error"),
        error(400, "the prompt is longer than the context length"),
        error(400, "However, the model's context length is only 9 tokens", param="input_tokens"),
        error(413, "The input exceeds the context window"),
    ],
    ("request_too_large", "fail"): [
        respond(413, b"<html>Request Entity Too Large</html>"),
        error(413, "Request too large: reduce your message size", code="rate_limit_exceeded"),
        error(429, "Request too large for gpt on tokens per min (TPM)"),
    ],
    ("filtered", "fail"): [
        error(400, code="content_filter", param="prompt"),
        error(400, code="content_policy_violation"),
        error(400, code="invalid_prompt"),
        error(403, "Request blocked: prompt injection patterns detected"),
        error(403, metadata={"reasons": ["violence"], "flagged_input": "prompt is too long"}),
        *(completion("half", reason) for reason in ("content_filter", "sensitive", "SAFETY")),
        respond(200, {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}),
        completion(None, refusal="I cannot help."),
    ],
    ("auth", "stop"): [
        respond(401, {"httpStatus": 401, "messages": [{"errorCode": "paas-auth-1"}]}),
        respond(401, {"error": "Unauthorized"}),
        respond(401, {"detail": "Unauthorized"}),
        respond(401),
        error(403),
        respond(403, b"<h1>403 ERROR</h1> Request blocked."),
        gemini(400, "Bad key", {"reason": "API_KEY_INVALID"}),
    ],
    ("configuration", "stop"): [
        respond(307, headers={"Location": "/elsewhere"}),
        error(404),
        error(501),
        error(400, code="unsupported_parameter"),
        error(400, "`temperature` may only be 1"),
        error(400, param="top_k"),
        error(400, "foo/bar is not a valid model ID"),
        error(400, "The model `x` does not exist"),
        respond(422, {"message": {"detail": [{"type": "extra_forbidden", "loc": ["body"]}]}}),
    ],
    ("rate_limit", "retry"): [
        respond(429),
        error(200, code=429),
        error(402, "Insufficient credits for the requests in flight", AT_ONCE),
        gemini(429, QUOTA, {"violations": [{"quotaId": "RequestsPerMinute"}]}),
    ],
    ("overloaded", "retry"): [error(529), error(500, "Context size has been exceeded.")],
    ("server_error", "retry"): [
        *(error(status) for status in (408, 409, 498, 500, 503, 504)),
        respond(502, b"<html>Bad Gateway</html>"),
        error(404, availability={"retryable": True}),
        error(200, code="provider_error"),
        respond(200, {"error": "busy"}),
        respond(200, {"message": "busy"}),
        respond(200, {"choices": [{"message": {"content": "pri"}, "error": {"code": 502}}]}),
    ],
    ("rejected", "fail"): [
        error(418),
        error(400, "The model dislikes this text", param="messages"),
        respond(422, {"detail": [{"msg": "bad", "input": "temperature, maximum context length"}]}),
    ],
    ("connection", "retry"): [
        drop,
        raw(b"SSH-2.0\r\n"),
        raw(b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{"),
        raw(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n-5\r\nab"),
        raw(b"HTTP/1.1 200 OK\r\n" + b"A: b\r\n" * 200 + b"\r\n"),
        respond(200, b"not gzip", {"Content-Encoding": "gzip"}),
    ],
    ("bad_reply", "retry"): [
        *(respond(200, body) for body in (b"", b"\n\n", b"<html>", b"\xff", None, 7, [], {})),
        respond(200, {"choices": []}),
        respond(200, {"choices": [{}]}),
        respond(200, {"choices": "none"}),
        completion(None, None, None),
        completion("", None, {"prompt_tokens": 10, "completion_tokens": 0}),
        completion("", "stop", dict.fromkeys(USAGE, 0)),
        completion({"text": 1}),
    ],
    ("aborted", "retry"): [
        completion("pri", reason)
        for reason in ("error", "abort", "insufficient_system_resource", "network_error")
    ],
    ("empty_reply", "retry"): [completion(None), completion(""), completion(" \n", None)],
}


@pytest.mark.parametrize(
    ("expected", "step"),
    [pytest.param(key, step, id=key[0]) for key, steps in STEPS.items() for step in steps],
)
def test_each_fault_meets_its_action(expected, step):
    with FakeProvider(step) as server:
        failure = provider_for(server.url).ask(request())
    assert verdict(failure) == expected
    assert (failure.event.retry_in is not None) == (failure.action == "retry")
    assert len(server.requests) == 1


def test_a_refused_extra_field_stops_the_sweep():
    failure = ask_once(error(400, "seed is not allowed here"), body={"seed": 1})
    assert verdict(failure) == ("configuration", "stop")
    assert "seed is not allowed here" in failure.event.detail
    assert "--set" in failure.event.detail


def test_a_refused_key_is_named_by_its_variable():
    detail = ask_once(error(401), {"MY_KEY": "x"}, api_key_env="MY_KEY").event.detail
    assert "MY_KEY" in detail
    assert "expired" in detail


def test_a_detail_is_one_short_printable_line():
    detail = ask_once(error(418, "\x1b[2J\n\ud835" + "long " * 9999)).event.detail
    assert detail.isprintable()
    assert len(detail) < 300


def test_passing_faults_share_three_retries_and_then_stop():
    with FakeProvider(drop, error(500), respond(200), error(503)) as server:
        outcomes = attempts(provider_for(server.url))
    assert [outcome.action for outcome in outcomes] == ["retry"] * 3 + ["stop"]
    assert "4 attempts" in outcomes[-1].event.detail


def test_waits_follow_the_models_list_with_jitter():
    waits = (0.004, 0.016, 0.064)
    with FakeProvider(error(500)) as server:
        outcomes = attempts(provider_for(server.url, retry_waits=waits))
    for outcome, wait in zip(outcomes[:-1], waits, strict=True):
        assert wait <= outcome.event.retry_in <= 1.25 * wait


def test_rate_limits_have_five_retries_of_their_own():
    with FakeProvider(error(500), error(500), error(429, headers=AT_ONCE)) as server:
        outcomes = attempts(provider_for(server.url))
    assert [outcome.action for outcome in outcomes] == ["retry"] * 7 + ["stop"]


@pytest.mark.parametrize(
    ("step", "wait"),
    [
        (error(429, headers={"retry-after-ms": "200", "Retry-After": "9"}), 0.2),
        (error(429, "Try again in 9s", {"Retry-After": "1.5"}), 1.5),
        (error(503, headers={"Retry-After": "7"}), 7),
        (error(429, headers={"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}), 0),
        (gemini(429, QUOTA, {"retryDelay": "58s"}), 58),
        (error(429, "Please try again in 1m2.5s."), 62.5),
        (error(429, "Please try again in 20ms."), 0.02),
        (error(429, "Please retry after 6 seconds."), 6),
        *((error(429, headers={"Retry-After": junk}), 30) for junk in ("nan", "-1", "soon", "")),
    ],
)
def test_the_requested_wait_is_obeyed(step, wait):
    assert wait <= ask_once(step).event.retry_in <= 1.25 * wait + 0.001


@pytest.mark.parametrize("wait", ["301", "9" * 400, "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_too_long_a_wait_stops_the_sweep(wait):
    assert verdict(ask_once(error(429, headers={"Retry-After": wait}))) == ("rate_limit", "stop")


@pytest.mark.parametrize(
    "step",
    [
        completion("pri", "error", {**USAGE, "cost": 0.5}),
        completion("", "stop", {**USAGE, "cost": 0.5}),
        completion("", "content_filter", {**USAGE, "cost": 0.5}),
        respond(200, {"choices": [{"error": {"code": 502}}], "usage": {**USAGE, "cost": 0.5}}),
    ],
)
def test_a_discarded_reply_is_still_counted(step):
    event = ask_once(step).event
    assert (event.usage, event.cost) == (Usage(10, 5), 0.5)


def actions(script, tasks, **about):
    with FakeProvider(*script) as server:
        provider = provider_for(server.url)
        outcomes = [provider.ask(request(task, **about)) for task in tasks]
    return [getattr(outcome, "action", "reply") for outcome in outcomes]


@pytest.mark.parametrize("refusal", [OVERFLOW, error(413), error(418)])
def test_refusals_from_the_start_stop_the_sweep(refusal):
    assert actions([refusal], "abc") == ["fail", "fail", "stop"]


@pytest.mark.parametrize("refusal", [OVERFLOW, error(418)])
def test_one_bad_task_never_stops_the_sweep(refusal):
    assert actions([refusal], "a" * 8) == ["fail"] * 8


def test_rejections_stop_the_sweep_only_in_a_row():
    script = [completion(), *[error(418)] * 4, completion(), error(418)]
    expected = ["reply", *["fail"] * 4] * 2 + ["stop"]
    assert actions(script, "abcdefghijk") == expected


def test_overflow_never_stops_the_sweep_once_a_prompt_has_fitted():
    assert actions([completion(), OVERFLOW], "abcdefgh")[1:] == ["fail"] * 7
    assert actions([OVERFLOW], "abcdefg", earlier_usage=[Usage(9, 9)]) == ["fail"] * 7


def test_quick_refusals_wait_for_a_slow_first_reply():
    arrived, released = threading.Event(), threading.Event()

    def slow(handler):
        arrived.set()
        released.wait(20)
        completion()(handler)

    with FakeProvider(slow, OVERFLOW) as server, ThreadPoolExecutor() as threads:
        provider = provider_for(server.url)
        first = threads.submit(provider.ask, request("short"))
        arrived.wait(20)
        refusals = [provider.ask(request(task)).action for task in "abcdef"]
        released.set()
        assert first.result().content == "print(1)"
    assert refusals == ["fail"] * 6
