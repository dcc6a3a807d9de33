import pytest
from attrs import astuple
from run_builder import events_of, plan_of, replay_of
from xmodel_harness.events.plan import Key
from xmodel_harness.events.types import ProgramChecked, Step
from xmodel_harness.projections.analysis.diagnostics import Obstacles
from xmodel_harness.projections.analysis.signatures import signature


def failure(error_class="build", **step):
    return ProgramChecked(Key("m", "a", "t", 1), 1, None, (Step("step", **step),), error_class)


@pytest.mark.parametrize(
    ("diagnostic", "gist"),
    [
        (
            "prog.c: In function 'main':\nprog.c:2:1: warning: unused 'error'\n    2 | int error;\n"
            "prog.c:4:5: error: 'x' undeclared",
            "error: '_' undeclared",
        ),
        (
            "prog.c:9:1: error: expected ';' before '}' token",
            "error: expected ';' before '}' token",
        ),
        (
            'Traceback (most recent call last):\n  File "prog.py", line 3\n'
            "    raise ValueError(n)\nValueError: 12",
            "ValueError: N",
        ),
        ("error[E0425]: can't find `y`\n --> a.rs:1:2", "error[E0425]: can't find `_`"),
        ("parse error: expected `)`, got `(` at byte 28", "parse error: expected `)`, got `(`"),
        ("type mismatch at $.defs[0].fn\nmore", "type mismatch at"),
    ],
)
def test_a_diagnostic_loses_its_particulars(diagnostic, gist):
    assert signature(failure(stderr=diagnostic), None) == gist
    assert signature(failure(stdout=diagnostic), None) == gist


def test_a_cohort_s_pattern_gives_the_code_where_it_matches():
    check = failure(stderr="error: [unbound-var] main: unknown")
    assert signature(check, r"\[([a-z-]+)\]") == "unbound-var"
    assert signature(check, r"unbound-\w+") == "unbound-var"
    assert signature(check, r"E\d+") == "error: [unbound-var] main: unknown"


def test_failures_without_a_diagnostic_are_named_too():
    assert signature(failure("runtime", status=-11, case=0, stdout="1"), None) == "signal 11"
    assert signature(failure("runtime", limit="time"), None) == "stopped by a limit: time"
    assert signature(failure("output", case=2), None) == "wrong output on a hidden case"


def test_a_stubborn_diagnostic_outranks_a_commoner_one_that_is_soon_repaired():
    stories = ["check:easy green"] * 4 + ["check:hard check:hard check:hard"]
    obstacles = Obstacles()
    for number, (_, turns) in enumerate(
        replay_of(events_of(plan_of(["a"], 5), stories)).conversations()
    ):
        obstacles.add(number, "a", "error: (\\w+)", turns)
    assert [astuple(each)[2:] for each in obstacles.ranked("a")] == [
        ("hard", 1, 3, 2, 0, 2, [4]),
        ("easy", 4, 4, 4, 4, 0, [0, 1, 2]),
    ]
