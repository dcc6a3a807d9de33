"""One POST on a pooled connection, bounded in time and size. It never retries or redirects."""

import io
import socket
import time
from collections.abc import Mapping
from http import client
from typing import Any, NamedTuple, cast

import urllib3
from urllib3.connection import HTTPConnection, HTTPSConnection

from .endpoint import Endpoint

REPLY_LIMIT = 16 << 20
NETWORK_ERRORS = (urllib3.exceptions.HTTPError, client.HTTPException, OSError, ValueError)
_CONNECT_TIMEOUT = 30
_CHUNK = 64 << 10


class Answer(NamedTuple):
    """`body` is decoded, and ends soon after REPLY_LIMIT however long the reply was."""

    status: int
    headers: Mapping[str, str]
    body: bytearray


class StaleConnectionError(ConnectionError):
    """A kept-alive connection closed instead of answering, as idle ones do."""


class Wire:
    def __init__(self, endpoint: Endpoint, connections: int, deadline: float) -> None:
        url, proxy = endpoint.url, endpoint.proxy
        options: dict[str, Any] = {
            "maxsize": connections,
            "retries": urllib3.Retry(False),
            "timeout": urllib3.Timeout(total=deadline, connect=_CONNECT_TIMEOUT),
            "ssl_context": endpoint.tls,
            # Behind a proxy urllib3 would switch Nagle's algorithm on, and delay each body.
            "socket_options": HTTPConnection.default_socket_options,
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
        self._pool = manager.connection_from_url(url.url)
        connection = _TlsConnection if self._pool.scheme == "https" else _Connection
        self._pool.ConnectionCls = cast(Any, connection)
        self._target = url.url if proxy and url.scheme == "http" else url.request_uri
        self._headers = endpoint.headers

    def post(self, payload: bytes) -> Answer:
        """Raises one of NETWORK_ERRORS."""
        response = self._pool.urlopen(
            "POST",
            self._target,
            payload,
            self._headers,
            redirect=False,
            assert_same_host=False,
            preload_content=False,
        )
        body = bytearray()
        try:
            for chunk in response.stream(_CHUNK):
                body += chunk
                if len(body) > REPLY_LIMIT:
                    break
        finally:
            # A reply read to its end has already given its connection back, still open.
            response.close()
            response.release_conn()
        return Answer(response.status, response.headers, body)


class _DeadlineReader(io.RawIOBase):
    """Spends the socket's timeout once over all reads, so that a dripping reply cannot renew it."""

    def __init__(self, sock: socket.socket, raw: io.RawIOBase) -> None:
        self._sock = sock
        self._raw = raw
        self._deadline = time.monotonic() + (sock.gettimeout() or 0)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        left = self._deadline - time.monotonic()
        if left <= 0:
            raise TimeoutError("timed out")
        self._sock.settimeout(left)
        return self._raw.readinto(buffer)

    def close(self) -> None:
        self._raw.close()
        super().close()


class _Response(client.HTTPResponse):
    def __init__(self, sock: socket.socket, *args: Any, **kwargs: Any) -> None:
        super().__init__(sock, *args, **kwargs)
        self.fp = io.BufferedReader(_DeadlineReader(sock, self.fp.detach()))

    def begin(self) -> None:
        super().begin()
        # Taking an interim status for the reply would leave the real one to the next caller.
        while self.status < 200:
            self.headers = cast(Any, None)
            super().begin()


class _Connection(HTTPConnection):
    response_class = _Response
    _has_answered = False

    def connect(self) -> None:
        self._has_answered = False
        try:
            super().connect()
        except TimeoutError as error:
            # urllib3 would call a stalled handshake a read timeout, as if it may have been billed.
            raise urllib3.exceptions.ConnectTimeoutError("the handshake timed out") from error

    def getresponse(self) -> urllib3.HTTPResponse:  # pyright: ignore[reportIncompatibleMethodOverride]
        try:
            response = super().getresponse()
        except ConnectionError as error:
            if self._has_answered:
                raise StaleConnectionError(*error.args) from error
            raise
        self._has_answered = True
        return response


class _TlsConnection(_Connection, HTTPSConnection):
    pass
