"""One exchange on a pooled connection, bounded in time. It never retries or redirects."""

import io
import select
import socket
import ssl
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from http import client
from typing import Any, ClassVar, cast

import urllib3
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.util.ssltransport import SSLTransport

from .endpoint import Endpoint

NETWORK_ERRORS = (urllib3.exceptions.HTTPError, client.HTTPException, OSError, ValueError)
AT_ONCE = 0.5  # Seconds. A call that fails sooner has not reached a model.
_CONNECT_TIMEOUT = 30
_CHUNK = 64 << 10
_LARGE_BODY = 1 << 20
_WAKES_A_SECOND = 2000  # For all streams together.
_LAST_BYTES_WAIT = 0.25
# These keep a NAT from forgetting a silent call, and notice a peer that has vanished.
_KEEP_ALIVE = {"TCP_KEEPIDLE": 30, "TCP_KEEPALIVE": 30, "TCP_KEEPINTVL": 15, "TCP_KEEPCNT": 8}
_SOCKET_OPTIONS = [
    (socket.IPPROTO_TCP, socket.TCP_NODELAY, 1),
    (socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1),
    *(
        (socket.IPPROTO_TCP, getattr(socket, name), value)
        for name, value in _KEEP_ALIVE.items()
        if hasattr(socket, name)
    ),
]


class StaleConnectionError(ConnectionError):
    """A kept-alive connection closed at once instead of answering, as idle ones do."""


class DroppedError(ConnectionError):
    """The connection closed after the server had taken the request."""


class Answer:
    """A response whose body is yet to be read. `chunks` are decoded, and come as they arrive."""

    def __init__(self, response: urllib3.HTTPResponse) -> None:
        self.status = response.status
        self.is_ok = 200 <= response.status < 300
        self.headers: Mapping[str, str] = response.headers
        self.chunks: Iterator[bytes] = (
            response.read_chunked(_CHUNK, decode_content=True)
            if response.chunked
            else iter(partial(response.read1, _CHUNK), b"")
        )
        self._response = response
        self._reader = cast(_Connection, response.connection).reader

    def __enter__(self) -> "Answer":
        return self

    def __exit__(self, *_: object) -> None:
        # A reply read to its end has already given its connection back, still open.
        self._response.close()
        self._response.release_conn()

    def expect_many_pieces(self) -> None:
        self._reader.gather()

    def finish(self) -> None:
        """The reply is whole. Read what little is left, so that the connection can serve again."""
        self._reader.hurry()
        with suppress(*NETWORK_ERRORS):
            for _ in self.chunks:
                pass


class Wire:
    def __init__(self, endpoint: Endpoint, connections: int, deadline: float) -> None:
        proxy = endpoint.proxy
        options: dict[str, Any] = {
            "maxsize": connections,
            "retries": urllib3.Retry(False),
            "timeout": urllib3.Timeout(connect=min(_CONNECT_TIMEOUT, deadline), read=deadline),
            "ssl_context": endpoint.tls,
            "socket_options": _SOCKET_OPTIONS,
        }
        if proxy:
            manager = urllib3.ProxyManager(
                proxy.url.url,
                proxy_headers=proxy.headers,
                proxy_ssl_context=endpoint.tls,
                **options,
            )
        else:
            manager = urllib3.PoolManager(**options)
        self._pool = manager.connection_from_url(endpoint.base.url)
        connection = _TlsConnection if self._pool.scheme == "https" else _Connection
        self._pool.ConnectionCls = cast(Any, connection)
        self._endpoint = endpoint

    def send(
        self, method: str, route: str, payload: bytes = b"", content_type: str | None = None
    ) -> Answer:
        """For a `with` block. This and the answer's chunks raise one of NETWORK_ERRORS."""
        headers = self._endpoint.headers
        if content_type:
            headers = headers | {"content-type": content_type}
        body: bytes | io.BytesIO | None = payload or None
        if len(payload) > _LARGE_BODY:  # Sent in blocks, so that only a stall times out.
            body, headers = io.BytesIO(payload), headers | {"content-length": str(len(payload))}
        response = self._pool.urlopen(
            method,
            self._endpoint.target(route),
            body,
            headers,
            redirect=False,
            assert_same_host=False,
            preload_content=False,
        )
        return Answer(cast(urllib3.HTTPResponse, response))


class _DeadlineReader(io.RawIOBase):
    """Spends the socket's timeout once over all reads, so that a dripping reply cannot renew it.

    It waits in short ticks. A far longer tick means that this process was stopped or the machine
    asleep, which is not the server's time, and so is not counted.
    """

    _streams: ClassVar[set["_DeadlineReader"]] = set()

    def __init__(self, sock: socket.socket, raw: io.RawIOBase) -> None:
        self._sock = sock
        self._raw = raw  # Holds the socket open.
        self._descriptor = raw.fileno()
        self._left = sock.gettimeout() or 0
        self._tick = min(max(self._left / 10, 0.05), 1)
        self._started = self._checked = time.monotonic()
        self._arrivals: select.poll | None = None
        sock.settimeout(self._tick)

    def gather(self) -> None:
        """Wake less often the more streams there are. Waking costs more than reading a token."""
        if not isinstance(self._sock, SSLTransport):  # TLS inside TLS hides what has arrived.
            self._arrivals = select.poll()
            self._arrivals.register(self._descriptor, select.POLLIN)
            self._streams.add(self)

    def hurry(self) -> None:
        self._arrivals = None
        self._left = _LAST_BYTES_WAIT

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        if self._arrivals and not self._arrivals.poll(0):
            age = self._checked - self._started
            time.sleep(min(len(self._streams) / _WAKES_A_SECOND, age, self._tick / 2))
        while True:
            self._spend_time()
            try:
                return self._sock.recv_into(buffer)
            except TimeoutError as error:
                if error.errno:  # Not our tick: TCP's keep-alives went unanswered.
                    raise ConnectionError(*error.args) from error

    def _spend_time(self) -> None:
        now = time.monotonic()
        if now - self._checked < 3 * self._tick:
            self._left -= now - self._checked
        self._checked = now
        if self._left <= 0:
            raise TimeoutError("timed out")
        if self._left < self._tick:
            self._sock.settimeout(self._left)

    def close(self) -> None:
        self._streams.discard(self)
        self._raw.close()
        super().close()


class _Response(client.HTTPResponse):
    def begin(self) -> None:
        super().begin()
        # Taking an interim status for the reply would leave the real one to the next caller.
        while self.status < 200:
            self.headers = cast(Any, None)
            super().begin()


class _Connection(HTTPConnection):
    reader: _DeadlineReader
    _has_answered = False
    _unsent: list[bytes] | None = None

    def request(self, method: str, url: str, body: Any = None, *args: Any, **kwargs: Any) -> None:  # pyright: ignore[reportIncompatibleMethodOverride]
        """A small body goes in one write with its headers, which spares both sides a wake-up."""
        unsent: list[bytes] = []
        self._unsent = unsent if isinstance(body, bytes) else None
        try:
            super().request(method, url, body, *args, **kwargs)
        finally:
            self._unsent = None
        if unsent:
            self.send(b"".join(unsent))

    def send(self, data: Any) -> None:
        if self._unsent is None:
            super().send(data)
        else:
            self._unsent.append(data)

    def response_class(self, sock: socket.socket, *args: Any, **kwargs: Any) -> _Response:  # pyright: ignore[reportIncompatibleVariableOverride]
        response = _Response(sock, *args, **kwargs)
        self.reader = _DeadlineReader(sock, response.fp.detach())
        response.fp = io.BufferedReader(self.reader, _CHUNK // 4)
        return response

    def _tunnel(self) -> None:
        super()._tunnel()  # pyright: ignore[reportUnknownMemberType, reportAttributeAccessIssue]
        # Reading the proxy's answer left a tick as the timeout, too short for a handshake.
        cast(socket.socket, self.sock).settimeout(cast(float, self.timeout))

    def connect(self) -> None:
        self._has_answered = False
        try:
            super().connect()
        except TimeoutError as error:
            # urllib3 would call a stalled handshake a read timeout, as if it may have been billed.
            raise urllib3.exceptions.ConnectTimeoutError("the handshake timed out") from error

    def getresponse(self) -> urllib3.HTTPResponse:  # pyright: ignore[reportIncompatibleMethodOverride]
        sent = time.monotonic()
        try:
            response = super().getresponse()
        except (ConnectionError, ssl.SSLEOFError) as error:
            if self._has_answered and time.monotonic() - sent < AT_ONCE:
                raise StaleConnectionError(*error.args) from error
            raise DroppedError(*error.args) from error
        self._has_answered = True
        return response


class _TlsConnection(_Connection, HTTPSConnection):  # pyright: ignore[reportIncompatibleVariableOverride]
    pass
