import pytest
from run_builder import events_of, plan_of, replay_of
from xmodel_harness.events.plan import Key
from xmodel_harness.events.types import ProgramChecked, Step
from xmodel_harness.projections.analysis.diagnostics import Diagnostics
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
        ("parse error: expected `)`, got `(` at byte 28", "parse error: expected `)`"),
        ("type mismatch at $.defs[0].fn\nmore", "type mismatch"),
    ],
)
def test_a_diagnostic_loses_its_particulars(diagnostic, gist):
    assert signature(failure(stderr=diagnostic), None) == gist
    assert signature(failure(stdout=diagnostic), None) == gist


# Each is a real diagnostic, with two sets of particulars. No two are of one kind.
KINDS = [
    ("# command-line-arguments\n./prog.go:4:10: undefined: {}", "a", "total"),
    ("# command-line-arguments\n./prog.go:3:14: {} declared but not used", "x", "count"),
    ("# command-line-arguments\n./prog.go:2:8: imported and not used: {}", '"os"', '"io"'),
    ("panic: runtime error: index out of range [{}] with length 2\n\ngoroutine 1", "5", "-1"),
    ("\nprog.hs:2:15: error:\n    Variable not in scope: {}", "f :: Int", "go"),
    ("\nprog.hs:2:18: error:\n    \u2022 Couldn't match type {}\n  |", "`Int'", "`[Char]'"),
    ("\nprog.hs:4:1: error:\n    parse error{}", "", " (possibly incorrect indentation)"),
    ("error: [type-mismatch] {}", "main: type mismatch: expected Int, got Bool", "f: type mis"),
    ("error: [unbound-var] {}: unknown identifier: `x`", "main", "length"),
    ("parse error: expected `)` {} at byte 9", "(end of fn-def), got `(`", "(end of if), got `x`"),
    ("json: missing field `t` (of var) {} at line 1 column 2", "", "in definition `f`"),
    ("prog.c:1:14: error: unknown type name 'nint'{}", "", "; did you mean 'int'?"),
    ("prog.c:(.text+0x1): undefined reference to `{}'\ncollect2: error: ld returned 1", "f", "g"),
    ("thread 'main' ({}) panicked at prog.rs:3:23:\nindex out of bounds", "17", "2041"),
    ("thread 'main' ({}) panicked at prog.rs:3:23:\nattempt to divide by zero", "17", "2041"),
    ("prog.js:2\n  throw error({0});\n  ^\n\nReferenceError: {0} is not defined", "a", "b"),
    ('File "prog.ml", line 2, characters 19-26:\nError: Unbound value {}', "f", "total"),
    ("prog.rkt:2:11: {0}: unbound identifier\n  in: {0}", "f", "sum-of"),
    ('Error in {0}(1) : could not find function "{0}"\nExecution halted', "f", "g"),
    ("ParseError:\n# Error @ prog.jl:2:{}\nf(\n#  \u2514 \u2500\u2500 Expected `)`", "1", "9"),
    ("\x1b[31mE       NameError: name '{}' is not defined\x1b[0m\n1 failed", "f", "g"),
    ("terminate called after throwing an instance of 'std::bad_alloc'{}", "", "\n  what(): x"),
    ("terminate called after throwing an instance of 'std::out_of_range'{}", "", "\n  what(): x"),
]


def test_each_kind_of_error_has_one_row():
    rows = [
        {signature(failure(stderr=text.format(each)), None) for each in particulars}
        for text, *particulars in KINDS
    ]
    assert [row for row in rows if len(row) > 1] == []
    assert len(set.union(*rows)) == len(KINDS)


def test_a_cohort_s_pattern_gives_the_code_where_it_matches():
    check = failure(stderr="error: [unbound-var] main: unknown")
    assert signature(check, r"\[([a-z-]+)\]") == "unbound-var"
    assert signature(check, r"unbound-\w+") == "unbound-var"
    assert signature(check, r"E\d+") == "error: [unbound-var] _"


def test_failures_without_a_diagnostic_are_named_too():
    assert signature(failure("runtime", status=-11, case=0, stdout="1"), None) == "signal 11"
    assert signature(failure("runtime", limit="time"), None) == "stopped by a limit: time"
    assert signature(failure("output", case=2), None) == "wrong output on a hidden case"


def test_a_stubborn_diagnostic_outranks_a_commoner_one_that_is_soon_repaired():
    stories = ["check:easy green"] * 4 + ["check:hard check:hard check:hard"]
    plan = plan_of(["a"], 5, pattern="error: (\\w+)")
    diagnostics = Diagnostics(plan)
    for key, turns in replay_of(events_of(plan, stories)).conversations():
        diagnostics.add(key, turns)
    assert [
        (d.signature, len(d.conversations), len(d.blocked), d.retried, d.repaired, d.repeated)
        for d in diagnostics.ranked("a")
    ] == [("hard", 1, 3, 2, 0, 2), ("easy", 4, 4, 4, 4, 0)]
