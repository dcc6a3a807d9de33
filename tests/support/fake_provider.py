"""A scripted model server and a proxy, both on loopback.

A script is a list of steps, one for each request, of which the last repeats. A step is a
function of the handler: `completion`, `stream`, `error` and `respond` make the usual ones.
"""

import json
import select
import socket
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import urlsplit

from reply_shapes import encoded
from xmodel_harness.engine.models.client import Client
from xmodel_harness.engine.models.http import HttpProvider
from xmodel_harness.engine.models.interface import Failure, Request
from xmodel_harness.events.model import Model
from xmodel_harness.events.plan import Key

USAGE = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
MESSAGES = [{"role": "system", "content": "The spec."}, {"role": "user", "content": "The task."}]


class Received(NamedTuple):
    target: str
    headers: dict
    body: dict | None
    client_port: int


def respond(status, body=b"", headers=None):
    """Bytes go as they are, and anything else as JSON."""
    payload = body if isinstance(body, bytes) else json.dumps(body).encode()

    def step(handler):
        handler.send_response(status)
        for name, value in {"Content-Length": len(payload), **(headers or {})}.items():
            handler.send_header(name, value)
        handler.end_headers()
        handler.wfile.write(payload)

    return step


def completion_body(content="print(1)", finish_reason="stop", usage=USAGE, **message):
    message = {"role": "assistant", "content": content, **message}
    return {"choices": [{"message": message, "finish_reason": finish_reason}], "usage": usage}


def completion(*args, headers=None, **kwargs):
    return respond(200, completion_body(*args, **kwargs), headers)


def error(status, message="It failed.", headers=None, **fields):
    return respond(status, {"error": {"message": message, **fields}}, headers)


def stream(*events, pause=0, is_broken=False):
    """Each event is a chunk of its own. A broken stream lacks the chunk that ends the body."""

    def step(handler):
        handler.send_response(200)
        handler.send_header("Content-Type", "text/event-stream")
        handler.send_header("Transfer-Encoding", "chunked")
        handler.end_headers()
        for data in map(encoded, events):
            handler.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))
            if pause:
                handler.server.closing.wait(pause)
        handler.close_connection = is_broken
        handler.wfile.write(b"" if is_broken else b"0\r\n\r\n")

    return step


def raw(data):
    """Write these bytes, and close the connection."""

    def step(handler):
        handler.close_connection = True
        handler.wfile.write(data)

    return step


def endless(start, filler, pause=0.01):
    """Write `start`, and then `filler` until the client leaves or the server closes."""

    def step(handler):
        raw(start)(handler)
        while not handler.server.closing.wait(pause):
            handler.wfile.write(filler)

    return step


drop = raw(b"")
hang = endless(b"", b"")


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError):
            super().handle()

    def log_message(self, *_):
        pass

    def receive(self):
        """Record the request, and return its bytes and its number."""
        payload = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        is_json = payload and "json" in headers.get("content-type", "")
        self.body = json.loads(payload) if is_json else None
        with self.server.lock:
            self.server.requests.append(
                Received(self.path, headers, self.body, self.client_address[1])
            )
            return payload, len(self.server.requests) - 1


class Server(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, handler, tls):
        super().__init__(("127.0.0.1", 0), handler)
        if tls:
            self.socket = tls.wrap_socket(
                self.socket, server_side=True, do_handshake_on_connect=False
            )
        self.origin = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.requests = []
        self.lock = threading.Lock()
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.002,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _ProviderHandler(Handler):
    def do_POST(self):
        _, number = self.receive()
        script = self.server.script
        script[min(number, len(script) - 1)](self)

    do_GET = do_POST


class FakeProvider(Server):
    """`with FakeProvider(error(500), completion()) as server`, then call `server.url`."""

    def __init__(self, *script, tls=None):
        super().__init__(_ProviderHandler, tls)
        self.script = script or (completion(),)
        self.url = f"{self.origin}/v1"


class _ProxyHandler(Handler):
    def do_CONNECT(self):
        self.relay(urlsplit(f"//{self.path}").port, self.open_tunnel)

    def do_POST(self):
        self.relay(urlsplit(self.path).port, self.forward)

    def open_tunnel(self, upstream, payload):
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")

    def forward(self, upstream, payload):
        del self.headers["Proxy-Authorization"]
        headers = "".join(f"{name}: {value}\r\n" for name, value in self.headers.items())
        head = f"POST {urlsplit(self.path).path} HTTP/1.1\r\n{headers}Connection: close\r\n\r\n"
        upstream.sendall(head.encode() + payload)

    def relay(self, port, begin):
        payload, _ = self.receive()
        self.close_connection = True
        if self.headers.get("Proxy-Authorization") != self.server.authorization:
            respond(407)(self)
            return
        with socket.create_connection(("127.0.0.1", port)) as upstream:
            begin(upstream, payload)
            peers = {upstream: self.connection, self.connection: upstream}
            while data := (source := select.select(peers, [], [])[0][0]).recv(1 << 16):
                peers[source].sendall(data)


class FakeProxy(Server):
    """Relays to loopback, whatever host a request names."""

    def __init__(self, authorization=None, tls=None):
        super().__init__(_ProxyHandler, tls)
        self.authorization = authorization


def request(task="task", messages=MESSAGES, earlier_usage=(), failures=()):
    key = Key("m", "python", task, 1)
    return Request(key, len(earlier_usage) + 1, messages, tuple(earlier_usage), tuple(failures))


def attempts(provider, **about):
    """Every outcome of one turn, asking again as the sweep does."""
    outcomes = [provider.ask(request(**about))]
    while isinstance(outcomes[-1], Failure) and outcomes[-1].action == "retry":
        failures = [outcome.event for outcome in outcomes]
        outcomes.append(provider.ask(request(**about, failures=failures)))
    return outcomes


def provider_for(url, environ=None, **settings):
    """A provider that retries without waiting, and sees only this environment."""
    model = Model("the-id", url, **{"retry_waits": (0, 0, 0), "deadline": 20, **settings})
    return HttpProvider("m", model, 8, environ or {})


def client_for(url, environ=None, **settings):
    return Client(
        Model(**{"id": "the-id", "deadline": 20, **settings}, base_url=url), 8, environ or {}
    )


def call(*script, asked=None, environ=None, **settings):
    """The outcome of one attempt, and the bodies that the server received."""
    with FakeProvider(*script) as server:
        outcome, _ = client_for(server.url, environ, **settings).call(asked or request())
    return outcome, [seen.body for seen in server.requests]


def ask_once(step, environ=None, **settings):
    with FakeProvider(step) as server:
        return provider_for(server.url, environ, **settings).ask(request())


def verdict(failure):
    return failure.event.cause, failure.action
