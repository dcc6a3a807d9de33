"""Deadlines, size limits, connections, proxies and certificates."""

import gzip
import json
import socket
import ssl
import threading
import tracemalloc
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor

import pytest
import trustme
from fake_provider import (
    FakeProvider,
    FakeProxy,
    ask_once,
    attempts,
    completion,
    completion_body,
    drop,
    endless,
    error,
    hang,
    provider_for,
    raw,
    request,
    respond,
    verdict,
)
from xmodel_harness.engine.models.answers import REPLY_LIMIT

OK = b"HTTP/1.1 200 OK\r\n"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n"
GZIP = {"Content-Encoding": "gzip"}
BODY = json.dumps(completion_body()).encode()
KEY = {"environ": {"KEY": "k-51Hq8ZpT0vXw"}, "api_key_env": "KEY"}


@pytest.fixture(scope="module")
def authority():
    return trustme.CA()


@pytest.fixture(scope="module")
def tls(authority):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    return context


@pytest.fixture(scope="module")
def ca_file(authority):
    with authority.cert_pem.tempfile() as path:
        yield path


@pytest.mark.parametrize(
    "step",
    [
        hang,
        endless(OK + b"X-Slow: ", b"a"),
        endless(b"", b"HTTP/1.1 100 Continue\r\n\r\n"),
        endless(OK + b"\r\n", b"\n"),
        endless(OK + b"Content-Length: 999999\r\n\r\n", b" "),
        endless(CHUNKED, b"1\r\n \r\n"),
    ],
)
def test_the_deadline_covers_the_whole_reply(step):
    assert verdict(ask_once(step, deadline=0.1)) == ("timeout", "retry")


def test_a_timeout_is_retried_only_once():
    with FakeProvider(hang) as server:
        outcomes = attempts(provider_for(server.url, deadline=0.1))
    assert list(map(verdict, outcomes)) == [("timeout", "retry"), ("timeout", "fail")]


def test_a_refused_connection_is_not_a_timeout():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        outcomes = attempts(provider_for(f"http://127.0.0.1:{deaf.getsockname()[1]}"))
    assert list(map(verdict, outcomes)) == [("connection", "retry")] * 3 + [("connection", "stop")]
    assert "refused" in outcomes[-1].event.detail


def test_a_stalled_handshake_is_not_a_timeout(ca_file):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        url = f"https://127.0.0.1:{mute.getsockname()[1]}"
        failure = provider_for(url, deadline=0.1, ca_file=ca_file).ask(request())
    assert verdict(failure) == ("connection", "retry")


@pytest.mark.parametrize(
    "step",
    [
        respond(200, gzip.compress(BODY), GZIP),
        raw(OK + b"\r\n" + BODY),
        raw(CHUNKED + b"%x\r\n%b\r\n0\r\n\r\n" % (len(BODY), BODY)),
        raw(b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + OK + b"\r\n" + BODY),
    ],
)
def test_any_framing_is_read(step):
    assert ask_once(step).content == "print(1)"


def test_a_reply_at_the_limit_is_read():
    assert ask_once(respond(200, BODY.rjust(REPLY_LIMIT))).content == "print(1)"


@pytest.mark.parametrize(
    "step",
    [
        endless(OK + b"\r\n", b" " * 2**20, pause=0),
        endless(CHUNKED + b"ffffffffff\r\n", b" " * 2**20, pause=0),
        respond(200, gzip.compress(b" " * 2**20) * 1024, GZIP),
        respond(200, b"[" * 100_000 + b"]" * 100_000),
    ],
)
def test_too_large_a_reply_is_refused_in_bounded_memory(step):
    with FakeProvider(step, completion()) as server:
        provider = provider_for(server.url)
        tracemalloc.start()
        failure = provider.ask(request())
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert provider.ask(request()).content == "print(1)"
    assert verdict(failure) == ("reply_too_large", "fail")
    assert peak < 2 * REPLY_LIMIT


def test_a_redirect_is_reported_and_the_key_stays_home():
    with FakeProvider() as elsewhere:
        failure = ask_once(respond(307, headers={"Location": elsewhere.url}), **KEY)
    assert elsewhere.url in failure.event.detail
    assert elsewhere.requests == []


def test_each_worker_keeps_its_connection():
    together = threading.Barrier(8, timeout=20)

    def once_all_have_asked(handler):
        together.wait()
        completion()(handler)

    with FakeProvider(once_all_have_asked) as server, ThreadPoolExecutor(8) as threads:
        provider = provider_for(server.url)
        for _ in range(3):
            assert all(reply.content for reply in threads.map(provider.ask, [request()] * 8))
    assert len({seen.client_port for seen in server.requests}) == 8


def test_a_stale_connection_costs_no_retry_and_no_wait():
    with FakeProvider(completion(), drop, error(500), completion()) as server:
        provider = provider_for(server.url, retry_waits=(0.001,))
        provider.ask(request())
        stale, failed, reply = attempts(provider)
    assert (stale.event.cause, stale.event.retry_in) == ("stale_connection", 0)
    assert (verdict(failed), reply.content) == (("server_error", "retry"), "print(1)")


def test_a_private_authority_is_trusted_only_when_named(tls, ca_file):
    with FakeProvider(tls=tls) as server:
        assert verdict(provider_for(server.url).ask(request())) == ("certificate", "stop")
        assert server.requests == []
        assert provider_for(server.url, ca_file=ca_file).ask(request()).content
        assert provider_for(server.url, {"SSL_CERT_FILE": ca_file}).ask(request()).content


def test_a_certificate_for_another_host_stops_the_sweep(tls, ca_file):
    with FakeProvider(tls=tls) as server:
        provider = provider_for(server.url.replace("127.0.0.1", "localhost"), ca_file=ca_file)
        assert verdict(provider.ask(request())) == ("certificate", "stop")


def test_https_to_a_plain_server_stops_the_sweep(ca_file):
    with socket.create_server(("127.0.0.1", 0)) as plain, ThreadPoolExecutor() as threads:
        provider = provider_for(f"https://127.0.0.1:{plain.getsockname()[1]}", ca_file=ca_file)
        asked = threads.submit(provider.ask, request())
        with plain.accept()[0] as connection:
            connection.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")
            assert verdict(asked.result()) == ("configuration", "stop")


@pytest.mark.parametrize("proxy_scheme", ["http", "https"])
@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_proxy_is_used_with_its_credentials(scheme, proxy_scheme, tls, ca_file):
    contexts = {"http": None, "https": tls}
    authorization = "Basic " + b64encode(b"me:p@ss").decode()
    with (
        FakeProvider(tls=contexts[scheme]) as server,
        FakeProxy(authorization, contexts[proxy_scheme]) as proxy,
    ):
        setting = proxy.origin.replace("//", "//me:p%40ss@")
        environ = {f"{scheme.upper()}_PROXY": setting, "KEY": "k"}
        provider = provider_for(server.url, environ, api_key_env="KEY", ca_file=ca_file)
        assert provider.ask(request()).content == "print(1)"
    (relayed,), (arrived,) = proxy.requests, server.requests
    assert ("authorization" in relayed.headers) == (scheme == "http")
    assert "proxy-authorization" not in arrived.headers
    assert arrived.headers["host"] == f"127.0.0.1:{server.server_port}"


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_wrong_proxy_credentials_stop_the_sweep_unshown(scheme, tls, ca_file):
    with FakeProvider(tls=tls if scheme == "https" else None) as server, FakeProxy() as proxy:
        environ = {"all_proxy": f"me:hunter2@127.0.0.1:{proxy.server_port}"}
        failure = provider_for(server.url, environ, ca_file=ca_file).ask(request())
    assert verdict(failure) == ("proxy", "stop")
    assert "hunter2" not in failure.event.detail


@pytest.mark.parametrize(
    ("host", "no_proxy", "is_proxied"),
    [
        ("127.0.0.1", "", True),
        ("127.0.0.1", "*", False),
        ("127.0.0.1", "a.test, 127.0.0.1", False),
        ("127.0.0.1", "::1,127.0.0.0/8", False),
        ("127.0.0.1", "127.0.0.1:{port}", False),
        ("127.0.0.1", "127.0.0.1:1,10.0.0.0/8", True),
        ("localhost", ".LocalHost", False),
        ("localhost", "host", True),
    ],
)
def test_no_proxy(host, no_proxy, is_proxied):
    with FakeProvider() as server, FakeProxy() as proxy:
        port = server.server_port
        environ = {"http_proxy": proxy.origin, "NO_PROXY": no_proxy.format(port=port)}
        assert provider_for(f"http://{host}:{port}", environ).ask(request()).content
    assert bool(proxy.requests) == is_proxied
