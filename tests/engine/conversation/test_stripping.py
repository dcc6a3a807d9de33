import pytest
from xmodel_harness.engine.conversation.stripping import stripped
from xmodel_harness.events.cohort import Cohort, Stage

AILANG = Cohort("", "ailx", ("./prog.bin",))
OTHER = Cohort("", "my", ("./prog.bin",))


@pytest.mark.parametrize(
    ("diagnostic", "left"),
    [
        ("type mismatch at $.defs[0].fn.body.app.fun", "type mismatch at"),
        ("Error: top message\n\nCaused by:\n    0: lower message", "Error: top message"),
        ("error: [unbound-var] main: unknown identifier: `does_not_exist`", None),
        ("error: [type-mismatch] main: type mismatch: expected Int, got Bool", None),
        (
            "Error: module `m` contains bare type name `Ordering` that does not resolve to a "
            "local type.",
            None,
        ),
        (
            "Error: schema/parse error in F.ail.json: json: missing field `type` at line 7 "
            "column 3\n\nCaused by:\n    missing field",
            "Error: schema/parse error in F.ail.json: json: missing field `type` at",
        ),
        (
            "parse error: parse error: expected `)` (end of fn-def), got `(` at byte 28",
            "parse error: parse error: expected `)` (end of fn-def), got `(`",
        ),
        ("prog.c:1:2: error: one\nsrc/a.c:30:4: note: two", "error: one\nnote: two"),
        ("bad token at 3:14 here", "bad token here"),
    ],
)
def test_the_original_experiment_keeps_its_rules(diagnostic, left):
    renamed = Cohort("", "tree", ("./prog.bin",), (Stage("check", ("{ail}", "check")),))
    assert stripped(diagnostic, AILANG) == stripped(diagnostic, renamed) == (left or diagnostic)


@pytest.mark.parametrize(
    ("diagnostic", "left"),
    [
        ("prog.c:1:2: error: one\nsrc/a.c:30:4: note: two", "error: one\nnote: two"),
        ("prog.ts(2,7): error TS2322: bad", "error TS2322: bad"),
        ("prog.sh: 2: Syntax error", "Syntax error"),
        ("prog.sh: line 2: f: command not found", "f: command not found"),
        (
            "luac: prog.lua:3: 'end' expected (to close 'if' at line 2) near <eof>",
            "luac: prog.lua: 'end' expected (to close 'if') near <eof>",
        ),
        ("main.main()\n\tprog.go:6 +0x1d", "main.main()\n\tprog.go"),
        ("   @ Main prog.jl:1\nstarting at prog.jl:2", "   @ Main prog.jl\nstarting at prog.jl"),
        ("    prog.exs:2: Solution.share/1", "    prog.exs: Solution.share/1"),
        (
            "Uncaught Error: no in prog.php:2\n#0 prog.php(3): f()\n  thrown in prog.php on line 2",
            "Uncaught Error: no in prog.php\n#0 prog.php: f()\n  thrown in prog.php",
        ),
        ("prog.bin: prog.hs:(2,1)-(3,14): Non-exhaustive", "prog.bin: prog.hs: Non-exhaustive"),
        ('File "prog.ml", lines 1-3, characters 10-9:', 'File "prog.ml":'),
        ('Assert_failure("prog.ml", 2, 9)', 'Assert_failure("prog.ml")'),
        ('  File "prog.py", line 3, in f', '  File "prog.py", in f'),
        ("unterminated string literal (detected at line 10)", "unterminated string literal"),
        ("Illegal division at prog.pl line 2, <STDIN> line 1.", "Illegal division at prog.pl."),
        ("prog.rb:2:in `/': no\n\tfrom prog.rb:4:in `f'", "in `/': no\n\tfrom prog.rb in `f'"),
        ("    at f (prog.js:3:14)\n at node:fs:1:2", "    at f (prog.js)\n at node:fs"),
        ("  at P.Main () [0x00014] in <92fab4ba099c43468c4bf83ab265b112>:0 ", "  at P.Main ()"),
        ("   at P.Main() in prog.cs:line 3", "   at P.Main() in prog.cs"),
        ("prog.zig:3:11: 0x113e895 in main (prog.zig)", "in main (prog.zig)"),
        ("prog.c:(.text+0x1): undefined reference", "prog.c: undefined reference"),
        ("  in prog.my:4, called from lib.my:12", "  in prog.my, called from lib.my"),
        ("type mismatch at $.defs[0].fn.body", "type mismatch"),
        ("missing field `type` at line 7 column 3", "missing field `type`"),
        ("Error at line 3, column 5: no such name", "Error: no such name"),
        ("error: line 3: no such name", "error: no such name"),
        ("At line 3: no such name", "no such name"),
        ("[line 3] Error at 'x': bad", "Error at 'x': bad"),
        ("bad token at 3:14 here, at byte 28", "bad token here"),
        ("found `{closure@prog.rs:3:5: 3:9}`", "found `{closure@prog.rs}`"),
        ("3:14: bad token", "bad token"),
    ],
)
def test_every_style_of_location_goes(diagnostic, left):
    assert stripped(diagnostic, OTHER).strip() == left.strip()


@pytest.mark.parametrize(
    "diagnostic",
    [
        "it is 12:30:45",
        "12:30:45: started",
        "the pipeline 3 failed",
        "cannot reach example.com:8080",
        "bad argument in :erlang.div(10, 0) and Math.max(1,2)",
        "Type '\"line 3\"' is not assignable to type 'number'.",
        "can't decode byte 255",
        "Exception: top\n\tat Main.main(Main.java)\nCaused by: java.lang.ArithmeticException: zero",
        'error: no\n    f(a.c[1:2:3],   "x.py:3", line 4)\n                    ^',
    ],
)
def test_what_is_not_a_location_stays(diagnostic):
    assert stripped(diagnostic, OTHER) == diagnostic


@pytest.mark.parametrize(
    "diagnostic",
    [
        '  File "prog.py", line 3\nIndentationError: expected a block after `if` on line 2',
        "lua: prog.lua:3: 'end' expected (to close 'if' at line 2) near <eof>",
        '** (TokenMissingError) prog.exs:4:1: missing terminator (for "do" starting at line 1)',
    ],
)
def test_an_interpreter_s_syntax_error_is_stripped_like_a_compiler_s(diagnostic):
    assert not any(map(str.isdigit, stripped(diagnostic, OTHER, from_a_run=True)))


def test_a_program_s_own_message_keeps_its_numbers():
    raised = '  File "prog.py", line 3, in f\n    g("at line 2")\nValueError: bad line 7 of input'
    assert stripped(raised, OTHER, from_a_run=True) == raised.replace(" line 3,", "")
    assert stripped("no such name on line 7", OTHER, from_a_run=True) == "no such name"


@pytest.mark.parametrize(
    "diagnostic",
    [
        "a.c:12:9: error: no\n   12 |     f(x,   missing);\n      |            ^~~~~~~",
        "error: no\n  --> a.rs:12:9\n   |\n12 |     f(missing);\n   |       ^^^^^^^ not found",
        'File "a.ml", line 2, characters 2-9:\n2 | f missing\n      ^^^^^^^\nError: Unbound',
        "Error: a.R:10:5: unexpected\n9: f(\n10:    missing\n       ^",
    ],
)
def test_a_caret_stays_under_its_word(diagnostic):
    left = stripped(diagnostic, OTHER)
    lines = left.split("\n")
    at = next(number for number, line in enumerate(lines) if "^" in line)
    assert lines[at - 1][lines[at].index("^") :].startswith("missing")
    assert not any(map(str.isdigit, left))


def test_a_cohort_adds_patterns_of_its_own():
    cohort = Cohort("", "my", ("./prog.bin",), strip=(r" @\d+/\d+", r"^node \d+\n"))
    assert stripped("a.my:1:2: bad @3/4\nnode 7\nmore", cohort) == "bad\nmore"
