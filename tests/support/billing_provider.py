"""A loopback server of all three APIs and both batch interfaces, which keeps a bill.

It bills by the providers' published rules. A prefix of 1,024 tokens or more is cached where the
request marks its end, and can be read once the reply that wrote it has begun. A write costs 1.25
times the input, and a read a tenth. A batch costs half. Cached prefixes never expire here, and a
token is four bytes.
"""

import json
import math
import threading
import time
from datetime import UTC, datetime
from email import message_from_bytes
from itertools import accumulate
from urllib.parse import parse_qs, urlsplit

from fake_provider import Handler, Server, error, respond, stream
from reply_shapes import DOCUMENTS, EVENTS, Reply

PRICE = {"input": 3, "output": 15, "cached_input": 0.3, "cache_write": 3.75, "currency": "USD"}
SHORTEST_CACHED = 1024
APIS = {"/v1/chat/completions": "chat", "/v1/messages": "messages", "/v1/responses": "responses"}


def tokens(text):
    return math.ceil(len(text.encode()) / 4)


def messages_in(body):
    """Any API's request as plain messages, and the positions of those that are marked."""
    system = [{"role": "system", "content": body["system"]}] if "system" in body else []
    messages, marks = [], []
    for position, message in enumerate([*system, *body.get("messages", body.get("input"))]):
        content = message["content"]
        if not isinstance(content, str):
            if content[-1].keys() & {"cache_control", "prompt_cache_breakpoint"}:
                marks.append(position)
            content = "".join(part["text"] for part in content)
        messages.append({"role": message["role"], "content": content})
    return messages, marks


class Batch:
    """`entries` are (custom id, body), and `answers` (custom id, status or None, document)."""

    def __init__(self, name, api, entries, order):
        self.id, self.api, self.entries, self.order = name, api, entries, order
        self.created = time.time()
        self.answers = None
        self.is_cancelled = False

    def count(self, *statuses):
        return sum(status in statuses for _, status, _ in self.answers or ())


class BillingProvider(Server):
    """`reply(messages)` gives the text, an HTTP status to fail with, or None to expire in a batch.

    `billed` is in dollars, at `price`. A batch ends when it is next looked at, unless `hold` is
    set. `delay` is the time before a reply begins. `intercept(handler)` may answer any request in
    the server's place, by returning a step.
    """

    price = PRICE

    def __init__(self, reply=lambda messages: "print(1)", delay=0):
        super().__init__(_BillingHandler, None)
        self.url = f"{self.origin}/v1"
        self.reply, self.delay = reply, delay
        self.intercept = lambda handler: None
        self.hold = False
        self.billed = 0
        self.batches = {}
        self.files = {}
        self._cached = set()
        self.books = threading.RLock()

    def answer(self, body, share=1, delay=0):
        """The status and the reply, which is billed."""
        messages, marks = messages_in(body)
        text = self.reply(messages)
        if not isinstance(text, str):
            return text, None
        ends = list(accumulate(tokens(message["content"]) for message in messages))
        prefixes = {
            position: hash(json.dumps([body["model"], messages[: position + 1]]))
            for position in range(max(marks, default=-1) + 1)
            if ends[position] >= SHORTEST_CACHED
        }
        read = max((ends[at] for at, key in prefixes.items() if key in self._cached), default=0)
        written = max((ends[at] for at in prefixes), default=0) - read
        time.sleep(delay)
        reply = Reply(text, ends[-1], tokens(text), read, written)
        plain = reply.prompt - read - written
        amount = (plain + read / 10 + written * 1.25) * PRICE["input"]
        with self.books:
            self._cached.update(prefixes[mark] for mark in marks if mark in prefixes)
            self.billed += (amount + reply.output * PRICE["output"]) / 1e6 * share
        return 200, reply

    def add_batch(self, api, entries, order=None):
        with self.books:
            name = f"batch-{len(self.batches) + 1}"
            self.batches[name] = Batch(name, api, entries, order)
            return self.batches[name]

    def looked_at(self, batch):
        with self.books:
            if batch.answers is None and (batch.is_cancelled or not self.hold):
                answers = [(name, *self._line(batch, body)) for name, body in batch.entries]
                batch.answers = answers[::-1]  # No order is promised.
        return batch

    def _line(self, batch, body):
        if batch.is_cancelled:
            return None, None
        status, reply = (400, None) if body.get("stream") else self.answer(body, share=0.5)
        return status, DOCUMENTS[batch.api](reply) if reply else error_document(status)


def error_document(status):
    kinds = {400: "invalid_request_error", 429: "rate_limit_error", 529: "overloaded_error"}
    return {"type": "error", "error": {"type": kinds.get(status, "api_error"), "message": "No."}}


class _BillingHandler(Handler):
    def do_POST(self):
        self.payload, _ = self.receive()
        (self.server.intercept(self) or self.usual_step())(self)

    do_GET = do_POST

    def usual_step(self):
        server, path = self.server, urlsplit(self.path).path
        if path in APIS:
            status, reply = server.answer(self.body, delay=server.delay)
            if reply is None:
                return respond(status or 500, error_document(status))
            if self.body.get("stream"):
                return stream(*EVENTS[APIS[path]](reply))
            return respond(200, DOCUMENTS[APIS[path]](reply))
        route = path.removeprefix("/v1/").split("/")
        try:
            if route[0] == "files":
                return respond(200, self.file(*route[1:]))
            if route[:2] == ["messages", "batches"]:
                return respond(200, self.batch(_anthropic_batch, *route[2:]))
            if route[0] == "batches":
                return respond(200, self.batch(_openai_batch, *route[1:]))
        except KeyError:
            pass
        return error(404, "Not found.")

    def file(self, name=None, _content=None):
        server = self.server
        if name in server.files:
            return server.files[name]
        if name:
            batch, _, kind = name.partition(".")
            return _openai_results(server.batches[batch], is_errors=kind == "errors")
        head = f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode()
        form = {
            part.get_param("name", header="content-disposition"): part.get_payload(decode=True)
            for part in message_from_bytes(head + self.payload).get_payload()
        }
        with server.books:
            name = f"file-{len(server.files) + 1}"
            server.files[name] = form["file"]
        return {
            "id": name,
            "object": "file",
            "bytes": len(form["file"]),
            "created_at": 1,
            "filename": "batch.jsonl",
            "purpose": form["purpose"].decode(),
            "status": "processed",
        }

    def batch(self, shape, name=None, action=None):
        server = self.server
        if name:
            batch = server.batches[name]
            batch.is_cancelled |= action == "cancel" and batch.answers is None
            server.looked_at(batch)
            return _anthropic_results(batch) if action == "results" else shape(batch, server.url)
        if self.command == "GET":
            return self.page(shape)
        if shape is _anthropic_batch:
            entries = [(entry["custom_id"], entry["params"]) for entry in self.body["requests"]]
            return shape(server.add_batch("messages", entries), server.url)
        lines = map(json.loads, server.files[self.body["input_file_id"]].splitlines())
        entries = [(line["custom_id"], line["body"]) for line in lines]
        return shape(server.add_batch(APIS[self.body["endpoint"]], entries, self.body), server.url)

    def page(self, shape):
        """Two to a page, so that clients must turn it."""
        server, query = self.server, parse_qs(urlsplit(self.path).query)
        names = [
            name
            for name, batch in reversed(list(server.batches.items()))
            if (batch.api == "messages") == (shape is _anthropic_batch)
        ]
        for after in query.get("after", query.get("after_id", [])):
            names = names[names.index(after) + 1 :]
        shown = names[:2]
        return {
            "object": "list",
            "data": [shape(server.looked_at(server.batches[name]), server.url) for name in shown],
            "has_more": len(names) > 2,
            "first_id": shown[0] if shown else None,
            "last_id": shown[-1] if shown else None,
        }


def _openai_batch(batch, _url):
    done, total = batch.count(200), len(batch.entries)
    status = "expired" if batch.count(None) else "completed"
    if batch.answers is None:
        status = "in_progress"
    failed = len(batch.answers or ()) - done
    return {
        **batch.order,
        "id": batch.id,
        "object": "batch",
        "created_at": int(batch.created),
        "status": "cancelled" if batch.is_cancelled else status,
        "output_file_id": f"{batch.id}.output" if done else None,
        "error_file_id": f"{batch.id}.errors" if failed else None,
        "request_counts": {"total": total, "completed": done, "failed": failed},
    }


def _openai_results(batch, is_errors):
    code = "batch_cancelled" if batch.is_cancelled else "batch_expired"

    def line(name, status, document):
        response = status and {"status_code": status, "request_id": "req-1", "body": document}
        failure = None if status else {"code": code, "message": "It did not run."}
        return {"id": "line-1", "custom_id": name, "response": response, "error": failure}

    return _jsonl(line(*answer) for answer in batch.answers if (answer[1] != 200) == is_errors)


def _anthropic_batch(batch, url):
    ended, not_run = len(batch.answers or ()), batch.count(None)
    created = datetime.fromtimestamp(batch.created, UTC).isoformat().replace("+00:00", "Z")
    return {
        "id": batch.id,
        "type": "message_batch",
        "created_at": created,
        "expires_at": created,
        "processing_status": "ended" if ended else "in_progress",
        "results_url": f"{url}/messages/batches/{batch.id}/results" if ended else None,
        "request_counts": {
            "processing": len(batch.entries) - ended,
            "succeeded": batch.count(200),
            "errored": ended - batch.count(200) - not_run,
            "canceled": not_run if batch.is_cancelled else 0,
            "expired": 0 if batch.is_cancelled else not_run,
        },
    }


def _anthropic_results(batch):
    def result(status, document):
        if status is None:
            return {"type": "canceled" if batch.is_cancelled else "expired"}
        if status == 200:
            return {"type": "succeeded", "message": document}
        return {"type": "errored", "error": document}

    return _jsonl({"custom_id": name, "result": result(*rest)} for name, *rest in batch.answers)


def _jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()
