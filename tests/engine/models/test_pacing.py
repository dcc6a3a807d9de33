"""Request rates, backing off together, and recovery."""

import time

import pytest
from fake_provider import FakeProvider, error, provider_for, request
from xmodel_harness.engine.models.pacing import Pacer


def starts(pacer, begin, end):
    """How many calls an eager client starts between two moments of a simulated clock."""
    return sum(not pacer.claim(tick / 1000) for tick in range(begin * 1000, end * 1000))


def test_a_set_rate_is_kept():
    assert starts(Pacer(5), 0, 4) == 20


def test_a_rate_limit_pauses_then_slows_then_recovers():
    pacer = Pacer(None)
    assert starts(pacer, 0, 1) == 1000
    pacer.back_off(sent=0.9, now=1, pause=2)
    assert starts(pacer, 1, 3) == 0
    assert 300 < starts(pacer, 3, 4) <= 500
    assert starts(pacer, 15, 16) == 1000


def test_calls_in_flight_together_slow_the_rate_once():
    once, often = Pacer(None), Pacer(None)
    once.back_off(sent=0, now=1, pause=1)
    for _ in range(64):
        often.back_off(sent=0, now=1, pause=1)
    assert starts(once, 2, 3) == starts(often, 2, 3)


def test_the_rate_settles_near_a_lasting_limit():
    """The server allows 5 calls a second, in bursts of 10."""
    pacer, allowance, served, refused = Pacer(None), 10, 0, 0
    for now in (tick / 200 for tick in range(120 * 200)):
        allowance = min(allowance + 5 / 200, 10)
        if pacer.claim(now):
            continue
        if allowance >= 1:
            allowance, served = allowance - 1, served + 1
        else:
            refused += 1
            pacer.back_off(now, now, pause=1)
    assert served > 0.9 * 5 * 120
    assert refused < served / 10


@pytest.mark.parametrize(("status", "pauses_all"), [(429, True), (529, True), (503, False)])
def test_only_a_rate_limit_holds_back_other_calls(status, pauses_all):
    with FakeProvider(error(status, headers={"Retry-After": "200"})) as server:
        provider = provider_for(server.url)
        assert provider.ask(request()).event.retry_in >= 200
    now = time.monotonic()
    assert (provider.admit(request("other"), now) > 100) == pauses_all
    assert bool(provider.trouble(now)) == pauses_all
    assert provider.admit(request("other"), now + 201) == 0
