"""Our requests and our fake server's replies, checked by the providers' own SDKs."""

import json
from collections.abc import Iterator
from functools import cache
from pkgutil import resolve_name

import pytest
from billing_provider import BillingProvider
from fake_provider import client_for, request
from pydantic import TypeAdapter, ValidationError
from reply_shapes import DOCUMENTS, EVENTS, Reply
from xmodel_harness.engine.models.batches import Batches
from xmodel_harness.events.model import Usage

# The SDKs take seconds to import, so they are named here and loaded only when a test runs.
pytestmark = pytest.mark.extended

TEXTS = ["The spec.", "One.", "1", "The task.", "pri", "No."]
ROLES = ["system", "user", "assistant", "user", "assistant", "user"]
REPAIR = request(
    "t", [{"role": r, "content": text} for r, text in zip(ROLES, TEXTS, strict=True)], [Usage()]
)
REQUESTS = {
    "chat": "openai.types.chat.completion_create_params.CompletionCreateParams",
    "messages": "anthropic.types.message_create_params.MessageCreateParams",
    "responses": "openai.types.responses.response_create_params.ResponseCreateParams",
}
REPLIES = {
    "chat": ("openai.types.chat.ChatCompletion", "openai.types.chat.ChatCompletionChunk"),
    "messages": ("anthropic.types.Message", "anthropic.types.RawMessageStreamEvent"),
    "responses": ("openai.types.responses.Response", "openai.types.responses.ResponseStreamEvent"),
}


@cache
def adapter(kind):
    return TypeAdapter(resolve_name(kind))


def check_request(kind, body):
    def exhaust(value):
        """Lists are checked only as they are read."""
        if isinstance(value, dict | list | Iterator):
            for item in value.values() if isinstance(value, dict) else value:
                exhaust(item)

    exhaust(adapter(kind).validate_python(body, extra="forbid"))


def check_reply(kind, document):
    return adapter(kind).validate_json(json.dumps(document), strict=True)


@pytest.fixture
def server():
    endings = {"expires": None, "offends": 400}
    with BillingProvider(lambda asked: endings.get(asked[-1]["content"], "print(1)")) as server:
        yield server


def client_at(server, api, **settings):
    return client_for(server.url, api=api, id="gpt-6", temperature="omit", **settings)


@pytest.mark.parametrize("api", REQUESTS)
@pytest.mark.parametrize("stream", [True, False])
def test_our_requests(server, api, stream):
    kind = REQUESTS[api] + ("Streaming" if stream else "NonStreaming")
    for cache_marks in (True, False):
        assert client_at(server, api, stream=stream, cache=cache_marks).call(REPAIR)[0].content
        check_request(kind, server.requests[-1].body)
    misspelt = json.dumps(server.requests[0].body).replace('"text":', '"txet":')
    with pytest.raises(ValidationError):
        check_request(kind, json.loads(misspelt))


def test_our_batches(server):
    Batches(client_at(server, "messages")).submit([REPAIR], "token")
    check_request("anthropic.types.messages.BatchCreateParams", server.requests[-1].body)
    Batches(client_at(server, "chat")).submit([REPAIR], "token")
    check_request("openai.types.BatchCreateParams", server.requests[-1].body)
    check_request(REQUESTS["chat"] + "NonStreaming", json.loads(server.files["file-1"])["body"])


@pytest.mark.parametrize("api", REPLIES)
@pytest.mark.parametrize("reply", [Reply(), Reply(is_cut_off=True)])
def test_the_fake_replies(api, reply):
    whole, piece = REPLIES[api]
    check_reply(whole, DOCUMENTS[api](reply))
    for event in EVENTS[api](reply):
        if event != "[DONE]":
            check_reply(piece, event)


def asking(task):
    return {"model": "m", "max_tokens": 9, "messages": [{"role": "user", "content": task}]}


def test_the_fake_server_serves_openais_client(server):
    import openai

    client = openai.OpenAI(base_url=server.url, api_key="k", _strict_response_validation=True)
    chunks = client.chat.completions.create(**asking("a"), stream=True)
    assert "".join(c.delta.content or "" for chunk in chunks for c in chunk.choices) == "print(1)"
    *_, last = client.responses.create(model="m", input=asking("a")["messages"], stream=True)
    assert last.response.output_text == "print(1)"

    route = "/v1/chat/completions"
    lines = "\n".join(
        json.dumps({"custom_id": task, "method": "POST", "url": route, "body": asking(task)})
        for task in ("a", "expires", "offends")
    )
    file = client.files.create(file=("in.jsonl", lines.encode()), purpose="batch")
    order = {"input_file_id": file.id, "endpoint": route, "completion_window": "24h"}
    made = [client.batches.create(**order, metadata={"n": str(n)}) for n in range(3)]
    assert client.batches.cancel(made[1].id).status == "cancelled"
    assert [batch.metadata["n"] for batch in client.batches.list()] == ["2", "1", "0"]
    batch = client.batches.retrieve(made[0].id)
    assert (batch.status, batch.request_counts.failed) == ("expired", 2)
    answer = json.loads(client.files.content(batch.output_file_id).text)
    assert check_reply(REPLIES["chat"][0], answer["response"]["body"]).usage.total_tokens == 3
    assert "batch_expired" in client.files.content(batch.error_file_id).text


def test_the_fake_server_serves_anthropics_client(server):
    import anthropic

    client = anthropic.Anthropic(
        base_url=server.origin, api_key="k", _strict_response_validation=True
    )
    with client.messages.stream(**asking("a")) as events:
        assert events.get_final_text() == "print(1)"

    batches, tasks = client.messages.batches, ("a", "expires", "offends")
    entries = [{"custom_id": task, "params": asking(task)} for task in tasks]
    made = [batches.create(requests=entries).id for _ in range(3)]
    assert batches.cancel(made[1]).request_counts.canceled == 3
    assert [batch.id for batch in batches.list()] == made[::-1]
    results = {line.custom_id: line.result for line in batches.results(made[0])}
    assert [results[task].type for task in tasks] == ["succeeded", "expired", "errored"]
    kind = "anthropic.types.messages.MessageBatchIndividualResponse"
    for line in batches.results(made[0]):
        check_reply(kind, line.to_dict(mode="json"))
