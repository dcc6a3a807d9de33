import re

from fake_provider import FakeProvider, completion
from study import harness


def test_a_pilot_turns_the_widest_bounds_into_a_close_forecast(study):
    def right_on_turn_two_or_one(handler):
        messages = handler.body["messages"]
        is_right = len(messages) > 2 or int(re.search(r"\d+", messages[1]["content"])[0]) % 2
        completion("echo ok" if is_right else "echo no")(handler)

    for n in range(40):
        study.task(f"t{n:02}")
    with FakeProvider(right_on_turn_two_or_one) as server:
        study.serve(server.url, price={"input": 1000, "output": 1000, "currency": "EUR"})
        pilot = study.run("--task", "t0*")
        forecast = harness(*study.arguments("--reuse", pilot, "--dry-run")).stdout
        assert len(server.requests) == 15
    # 30 new conversations of 1.5 calls, each of 15 tokens.
    likely, low, high = map(
        int, re.search(r"tokens: about (\d+) \((\d+) to (\d+)", forecast).groups()
    )
    assert likely == 675 and 400 < low < likely < high < 950
    assert "the 30 conversations" in forecast and re.search(r"money: about 0.675 EUR", forecast)


def test_recorded_first_replies_are_no_promise_that_a_run_is_free(study):
    study.task("t", "echo no", "echo ok")
    forecast = harness(*study.arguments("--reuse", study.run(), "--dry-run")).stdout
    assert "every first reply is recorded; a repair turn is bought" in forecast
    assert "about 0" not in forecast and "with only 1 task." in forecast
