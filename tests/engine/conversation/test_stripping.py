import pytest
from xmodel_harness.engine.conversation.stripping import strip_locations


@pytest.mark.parametrize(
    ("diagnostic", "stripped"),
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
        ("error[E1]: bad\n --> src/a.rs:3:5\n3 | let x", "error[E1]: bad\n | let x"),
        ("prog.js:3\nboom\n at f (prog.js:3:14)", "\nboom\n at f (prog.js)"),
        ("prog.sh: 2: Syntax error", "Syntax error"),
        ("it is 12:30:45", None),
        ("bad token at 3:14 here", "bad token here"),
        ("the pipeline 3 failed", None),
    ],
)
def test_locations_are_stripped(diagnostic, stripped):
    assert strip_locations(diagnostic) == (stripped or diagnostic)
