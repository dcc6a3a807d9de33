"""What a model's settings send, and which are refused before any call."""

import pytest
from fake_provider import MESSAGES, FakeProvider, provider_for, request
from xmodel_harness.events.errors import InputError

SECRET = "hq7-Zp2Lw9"
URL = "http://127.0.0.1/v1"


def sent(path="/v1", environ=None, **settings):
    with FakeProvider() as server:
        provider_for(server.origin + path, environ, **settings).ask(request())
    return server.requests[0]


def test_the_default_request():
    seen = sent()
    assert seen.body == {
        "model": "the-id",
        "messages": MESSAGES,
        "temperature": 0,
        "max_tokens": 8192,
        "stream": True,
        "stream_options": {"include_usage": True},
    }
    assert "authorization" not in seen.headers


def test_settings_shape_the_body():
    seen = sent(
        temperature="omit", max_tokens=9, max_tokens_field="cap", body={"seed": 1}, stream=False
    )
    assert seen.body == {"model": "the-id", "messages": MESSAGES, "cap": 9, "seed": 1}


def test_settings_shape_the_headers():
    headers = sent(
        environ={"KEY": " one\r\n", "OTHER": "two"},
        api_key_env="KEY",
        headers={"User-Agent": "mine"},
        headers_env={"Api-Key": "OTHER"},
    ).headers
    expected = {"authorization": "Bearer one", "api-key": "two", "user-agent": "mine"}
    assert expected.items() <= headers.items()


@pytest.mark.parametrize(
    ("path", "target"),
    [
        ("", "/chat/completions"),
        ("/v1/", "/v1/chat/completions"),
        ("/v1/chat/completions/", "/v1/chat/completions"),
        ("/deployments/d?api-version=1", "/deployments/d/chat/completions?api-version=1"),
    ],
)
def test_forms_of_the_base_url(path, target):
    assert sent(path).target == target


@pytest.mark.parametrize(
    ("key", "settings"),
    [
        ("api_key_env: KEY", {"api_key_env": "KEY"}),
        *(
            ("api_key_env: KEY", {"api_key_env": "KEY", "environ": {"KEY": value}})
            for value in (" ", f"{SECRET}\nmore", f"{SECRET}\u200b")
        ),
        ("api_key_env", {"api_key_env": SECRET}),
        ("headers_env: KEY", {"headers_env": {"api-key": "KEY"}}),
        ("headers_env", {"headers_env": {"a b": "KEY"}, "environ": {"KEY": SECRET}}),
        ("headers", {"headers": {"a:": "b"}}),
        ("headers", {"headers": {"a": "b\nc"}}),
        ("headers", {"headers": {"Content-Length": "1"}}),
        ("headers", {"headers": {"Authorization": SECRET}}),
        *(
            ("base_url", {"url": url})
            for url in (
                "127.0.0.1:80/v1",
                "ftp://127.0.0.1",
                "http://",
                f"http://me:{SECRET}@127.0.0.1",
                f"http://me:{SECRET}@127.0.0.1:port",
                f"{URL}?key={SECRET}",
            )
        ),
        ("ca_file", {"ca_file": "~/no such file"}),
        ("ca_file", {"url": "https://127.0.0.1", "ca_file": __file__}),
        ("SSL_CERT_FILE", {"url": "https://127.0.0.1", "environ": {"SSL_CERT_FILE": __file__}}),
        ("HTTP_PROXY", {"environ": {"HTTP_PROXY": f"socks5://me:{SECRET}@127.0.0.1"}}),
        *(
            ("body", {"body": {name: 1}, "max_tokens_field": "cap"})
            for name in ("messages", "model", "stream", "n", "cap", "max_completion_tokens")
        ),
    ],
)
def test_a_bad_setting_is_named_without_its_secret(key, settings):
    with pytest.raises(InputError, match=f"^model m: {key}") as caught:
        provider_for(**{"url": URL, **settings})
    assert SECRET not in str(caught.value)
