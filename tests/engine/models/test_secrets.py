"""A server's echo of a secret reaches no event, and a placeholder key changes no program."""

import json
from urllib.parse import quote

import pytest
from fake_provider import ask_once, completion, error, raw, respond

KEY = "sk-Zq81hTr0/PwmX7Lk+2Vb9NcY4dJs6Ge3Ua"
ECHOES = [
    KEY,
    KEY[:20],
    KEY[-14:],
    json.dumps(KEY).replace("/", "\\/"),
    "".join(f"\\u{ord(char):04x}" for char in KEY),
    quote(KEY, safe=""),
]


def shown(step, **settings):
    return repr(ask_once(step, {"KEY": KEY}, **(settings or {"api_key_env": "KEY"})))


def assert_hidden(text):
    assert "[secret]" in text
    assert "u00" not in text
    assert not any(KEY[start : start + 4] in text for start in range(len(KEY) - 3))


@pytest.mark.parametrize("echo", [*ECHOES, KEY[:7], f"{KEY[:5]}*****{KEY[-4:]}", f"...{KEY[-4:]}"])
def test_an_echo_in_an_error(echo):
    assert_hidden(shown(error(401, f"Wrong key: {echo}.", {"X-Request-Id": echo})))
    assert_hidden(shown(respond(200, f"<p>{echo}</p>".encode())))


@pytest.mark.parametrize("echo", ECHOES)
def test_an_echo_in_a_reply(echo):
    assert_hidden(shown(completion(f"# {echo}", echo, reasoning=echo)))


@pytest.mark.parametrize(
    "step",
    [
        raw(f"{KEY}\r\n".encode()),
        respond(302, headers={"Location": f"/login?key={quote(KEY)}"}),
        completion(None, refusal=KEY),
        error(418, "a" * 228 + KEY),
    ],
)
def test_a_header_from_the_environment_is_a_secret_too(step):
    assert_hidden(shown(step, headers_env={"api-key": "KEY"}))


@pytest.mark.parametrize(
    "key", ["x", "none", "EMPTY", "anything", "12345678", "sk-abcdefghijklmnopqrstuvwxyz", KEY]
)
def test_a_program_is_not_altered_by_chance(key):
    program = 'x = none or EMPTY or anything or 12345678 or "abcdefghijklmnopqrstuvwxyz" # sk-Zq'
    assert ask_once(completion(program), {"KEY": key}, api_key_env="KEY").content == program
