"""Streamed replies: whole ones are read however they are cut, and broken ones are never graded."""

import json
import signal
import socket
import subprocess
import sys
import threading
import time

import pytest
from fake_provider import (
    USAGE,
    FakeProvider,
    call,
    client_for,
    completion,
    completion_body,
    drop,
    endless,
    error,
    hang,
    raw,
    request,
    respond,
    stream,
)
from reply_shapes import DOCUMENTS, EVENTS, Reply, chat_events, encoded
from xmodel_harness.engine.models import answers, faults, outcomes, transport
from xmodel_harness.events.model import Usage

REPLY = Reply("print('é\u2028')\n", 100, 7, read=60, written=30)
WORST_CASE = Usage(18, 8192, estimated=True)
OK = b"HTTP/1.1 200 OK\r\n\r\n"
each_api = pytest.mark.parametrize("api", EVENTS)


def delta(finish_reason=None, **fields):
    return {"choices": [{"delta": fields, "finish_reason": finish_reason}]}


def assert_is_the_reply(reply):
    assert (reply.content, reply.finish_reason) == (REPLY.text, "stop")
    assert reply.usage == Usage(100, 7, 60, cache_write_tokens=30)


@each_api
@pytest.mark.parametrize("asks_for_a_stream", [True, False])
def test_either_kind_of_answer_is_taken_for_either_kind_of_request(api, asks_for_a_stream):
    body = b"".join(map(encoded, EVENTS[api](REPLY)))
    for step in (
        stream(*EVENTS[api](REPLY)),
        respond(200, body, {"Content-Type": "application/json"}),
        respond(200, DOCUMENTS[api](REPLY), {"Content-Type": "text/event-stream"}),
        stream(b": waiting\n\n", b"\n", json.dumps(DOCUMENTS[api](REPLY)).encode()),
    ):
        reply, (sent,) = call(step, api=api, stream=asks_for_a_stream)
        assert_is_the_reply(reply)
        assert sent.get("stream", False) == asks_for_a_stream


@each_api
@pytest.mark.parametrize("newline", [b"\n", b"\r\n", b"\r"])
def test_a_stream_may_arrive_a_byte_at_a_time(api, newline):
    body = b": ping\n\n".join(map(encoded, EVENTS[api](REPLY))).replace(b", ", b",\ndata: ")
    body = b"\xef\xbb\xbf" + body.rstrip().replace(b"\n", newline)
    assert_is_the_reply(call(stream(*(bytes([byte]) for byte in body)), api=api)[0])


@each_api
@pytest.mark.parametrize("is_broken", [True, False])
def test_a_stream_cut_before_its_finish_is_never_a_reply(api, is_broken):
    events = EVENTS[api](REPLY)
    finish = {"chat": -3, "messages": -2, "responses": -1}[api] + len(events)
    cuts = [events[:end] for end in range(1, finish + 1)]
    for cut in (*cuts, [*events[:finish], encoded(events[finish])[:-9]]):
        setback, _ = call(stream(*cut, is_broken=is_broken), api=api)
        assert setback.fault is faults.CONNECTION
        assert (setback.unanswered, setback.usage) == (True, WORST_CASE)


def test_a_stream_that_lost_only_its_counts_is_kept():
    reply, _ = call(stream(*chat_events(REPLY)[:-2], is_broken=True))
    assert (reply.content, reply.usage.estimated) == (REPLY.text, True)


def test_a_garbled_event_spoils_the_reply():
    events = chat_events(REPLY)
    setback, _ = call(stream(*events[:2], '{"choices": [{"del', *events[3:]))
    assert setback.unanswered


def test_final_counts_show_that_a_stream_with_no_finish_reason_is_whole():
    assert call(stream(delta(content="P"), {"usage": USAGE}, "[DONE]"))[0].content == "P"


def test_a_stream_without_usage_is_estimated_and_the_user_told(capsys):
    assert call(stream(delta("stop", content="P"), "[DONE]"))[0].usage.estimated
    assert "streams no usage" in capsys.readouterr().err


@pytest.mark.parametrize("usage", [None, USAGE])
def test_a_closing_event_alone_does_not_make_a_stream_whole(usage):
    broken = stream(delta(content="pri") | {"usage": usage}, "[DONE]")
    with FakeProvider(broken, completion()) as server:
        client = client_for(server.url)
        assert client.call(request())[0].unanswered
        assert client.call(request())[0].content == "print(1)"
    assert "stream" not in server.requests[1].body


@pytest.mark.parametrize(
    ("api", "event", "fault"),
    [
        ("chat", {"error": {"code": 502}, **delta("error")}, faults.SERVER_ERROR),
        ("chat", {"object": "error", "message": "busy"}, faults.SERVER_ERROR),
        ("chat", {"x_groq": {"error": "over capacity"}, **delta()}, faults.SERVER_ERROR),
        ("messages", {"type": "error", "error": {"type": "overloaded_error"}}, faults.OVERLOADED),
        ("messages", {"error": {"code": 500}}, faults.SERVER_ERROR),
        (
            "responses",
            {"type": "error", "code": "rate_limit_exceeded", "message": "Slow down."},
            faults.RATE_LIMIT,
        ),
        (
            "responses",
            {"type": "response.failed", "response": {"error": {"code": "invalid_prompt"}}},
            faults.FILTERED,
        ),
    ],
)
def test_an_error_in_a_stream_counts_as_billed_only_after_text(api, event, fault):
    late, _ = call(stream(*EVENTS[api](REPLY)[:3], event, "[DONE]"), api=api)
    assert (late.fault, late.unanswered, late.usage) == (fault, True, WORST_CASE)
    early, _ = call(stream(event, "[DONE]"), api=api)
    assert (early.fault, early.unanswered, early.usage) == (fault, False, Usage())


@each_api
def test_an_answer_in_which_no_model_ran_is_an_unbilled_fault(api):
    nothing = Reply("", 0, 0)
    for step in (
        stream(*EVENTS[api](nothing)),
        respond(200, DOCUMENTS[api](nothing)),
        stream(delta(content=None), "[DONE]"),
    ):
        setback, _ = call(step, api=api)
        assert (setback.fault, setback.usage) == (faults.BAD_REPLY, Usage())


def test_the_quirks_of_chat_streams():
    reply, _ = call(
        stream(
            {"choices": [], "prompt_filter_results": []},
            {"choices": [{"content_filter_results": {}}]},
            "keep-alive",
            delta(reasoning_content="A"),
            delta(reasoning="B", content=None),
            delta(content=[{"type": "thinking", "thinking": [{"type": "text", "text": "C"}]}]),
            json.dumps(delta(content="\ud835")),
            json.dumps(delta(content="\udc65")),
            {**delta("stop"), "x_groq": {"usage": USAGE}},
        )
    )
    assert (reply.content, reply.reasoning, reply.usage) == ("\U0001d465", "ABC", Usage(10, 5))


def test_a_secret_is_hidden_across_events():
    key = "sk-Zq81hTr0PwmX7Lk2Vb9NcY4"
    step = stream(*chat_events(Reply(f"# {key}")))
    assert call(step, environ={"KEY": key}, api_key_env="KEY")[0].content == "# [secret]"


def test_the_size_limit_is_on_the_text_and_not_its_wrapping(monkeypatch):
    monkeypatch.setattr(answers, "REPLY_LIMIT", 1000)
    assert len(call(stream(*chat_events(Reply("x" * 1000))))[0].content) == 1000
    for step in (
        stream(*chat_events(Reply("x" * 1001))),
        endless(OK + b"data: ", b"x" * 100, pause=0),
        endless(OK, b"data: x\n", pause=0),
    ):
        assert call(step)[0].fault is faults.REPLY_TOO_LARGE


@pytest.mark.parametrize("filler", [b": ping\n\n", encoded(delta(content="x"))])
def test_a_live_stream_still_has_a_deadline(filler):
    setback, _ = call(endless(OK + encoded(delta()), filler), deadline=0.1)
    assert (setback.fault, setback.unanswered) == (faults.TIMEOUT, True)


def test_a_server_that_lingers_after_the_last_event_costs_no_reply():
    body = b"".join(map(encoded, chat_events(REPLY)))
    assert_is_the_reply(call(endless(OK + body, b""), deadline=86_400)[0])


@each_api
def test_streams_share_a_connection(api):
    with FakeProvider(stream(*EVENTS[api](REPLY))) as server:
        client = client_for(server.url, api=api)
        assert all(client.call(request())[0].content for _ in range(3))
    assert len({seen.client_port for seen in server.requests}) == 1


def test_pieces_are_reported_as_they_arrive_and_apart_from_keep_alives():
    heard, has_begun = [], threading.Event()

    def step(handler):
        raw(OK + encoded({"choices": []}) + b": ping\n\n" + encoded(delta(role="assistant")))(
            handler
        )
        assert has_begun.wait(20)
        handler.wfile.write(encoded(delta(content="a")))
        handler.wfile.write(encoded(delta("stop", content="b")))

    def hear(pieces):
        heard.append(pieces)
        if pieces:
            has_begun.set()

    with FakeProvider(step) as server:
        assert client_for(server.url).call(request(), hear)[0].content == "ab"
    assert (heard[0], sum(heard)) == (0, 3)


def test_connections_send_keep_alive_probes(monkeypatch):
    opened, connect = [], socket.socket.connect
    monkeypatch.setattr(socket.socket, "connect", lambda s, to: opened.append(s) or connect(s, to))
    with FakeProvider() as server:
        client = client_for(server.url)
        client.call(request())
        assert opened[0].getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)


def test_only_a_call_that_a_model_may_have_worked_on_is_unanswered(monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        refused, _ = client_for(f"http://127.0.0.1:{deaf.getsockname()[1]}").call(request())
    assert not refused.unanswered
    assert call(hang, deadline=0.05)[0].usage == call(drop)[0].usage == WORST_CASE
    for at_once, is_unanswered in ((60, False), (0, True)):
        monkeypatch.setattr(transport, "AT_ONCE", at_once)
        monkeypatch.setattr(outcomes, "AT_ONCE", at_once)
        with FakeProvider(completion(), drop, error(524), error(503)) as server:
            client = client_for(server.url)
            _, *setbacks = (client.call(request())[0] for _ in range(4))
        assert [setback.unanswered for setback in setbacks] == [is_unanswered] * 2 + [False]


CALLER = """
import sys
from xmodel_harness.engine.models.client import Client
from xmodel_harness.engine.models.interface import Request
from xmodel_harness.events.model import Model
client = Client(Model("m", sys.argv[1], deadline=1), 1, {})
asked = Request(None, 1, [{"role": "user", "content": "Hello."}])
print(len(client.call(asked, lambda _: print(flush=True))[0].content))
"""


def test_a_reply_that_came_while_the_process_was_stopped_is_kept():
    """It is larger than the sockets' buffers, so most of it is sent only afterwards."""
    is_stopped = threading.Event()

    def step(handler):
        raw(OK + b"\n")(handler)
        is_stopped.wait(20)
        handler.wfile.write(json.dumps(completion_body("x" * 8_000_000)).encode())

    with (
        FakeProvider(step) as server,
        subprocess.Popen([sys.executable, "-c", CALLER, server.url], stdout=subprocess.PIPE) as run,
    ):
        run.stdout.readline()
        run.send_signal(signal.SIGSTOP)
        is_stopped.set()
        time.sleep(1.2)
        run.send_signal(signal.SIGCONT)
        assert run.stdout.read().split() == [b"8000000"]
