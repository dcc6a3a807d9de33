import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from miniail_support import BOOL, INT, LIST, PAIR, UNIT, fn, fn_type, module, prints
from xmodel_harness.miniail import ailx_form
from xmodel_harness.miniail.checker import check
from xmodel_harness.miniail.errors import ProgramError
from xmodel_harness.miniail.prelude import OTHER_SPELLINGS, PRIMITIVES


def verdict(source):
    try:
        check(ailx_form.read(source.encode()))
    except ProgramError as error:
        return str(error)
    return "ok"


def test_diagnostics_have_the_shapes_of_the_original():
    assert verdict(module("does_not_exist")) == (
        "error: [unbound-var] main: unknown identifier: `does_not_exist`"
    )
    assert verdict(module(prints("true"))).splitlines() == [
        "error: [type-mismatch] main: type mismatch: expected Int, got Bool",
        "  in argument 1 of `io/print_int`",
    ]
    first, second = verdict(module("()", fn("f", {"x": "(con Ordering)"}, INT, "1"))).splitlines()
    assert first == (
        "Error: module `m` contains bare type name `Ordering`"
        " that does not resolve to a local type."
    )
    assert "`f`" in second and "prelude.Ordering" in second


def test_a_module_needs_the_right_main():
    assert verdict("(module m)").startswith("error: [missing-main] m: ")
    pure_main = f"(module m {fn('main', {}, UNIT, '()')})"
    assert "expected () -> Unit !IO, got () -> Unit\n" in verdict(pure_main)


@pytest.mark.parametrize(
    ("body", "explanation"),
    [
        ("1", "expected Unit, got Int"),
        ("(if 1 () ())", "expected Bool, got Int\n  in the condition"),
        ("(let x (if true 1 false) ())", "expected Int, got Bool"),
        ("(app + 1)", "`+` takes 2 arguments, got 1"),
        ("(app 1)", "has type Int and cannot be called"),
        (prints("io/read_int"), "expected Int, got () -> Int !IO"),
        ("(do (let x 1 x) x)", "unknown identifier: `x`"),
        ("(let _ () _)", "cannot be read"),
        ("Nil", "write it with `ctor`"),
        ("(match (ctor Nil) (case Nil ()))", "write it with `ctor`"),
        ("(app < 1 2)", "did you mean `lt`?"),
        ("(app == 1 2)", "did you mean `eq`?"),
        ("(ctor Snoc)", "unknown constructor: `Snoc`"),
        ("(ctor Cons 1)", "takes 2 fields, got 1"),
        ("(ctor Cons 1 (ctor Cons true (ctor Nil)))", "expected List Int, got List Bool"),
        ("(let x (ctor Nil) (ctor Cons x x))", "type mismatch"),
        ("(match 1 (case true ()))", "expected Int, got Bool\n  in a literal pattern"),
        ("(match (ctor Pair 1 2) (case (ctor Pair x x) ()))", "`x` is bound twice"),
        ("(match 1)", "no arm for `_`"),
        ("(match 1 (case 0 ()) (case 1 ()))", "on Int has no arm for `_`"),
        ("(match true (case true ()))", "no arm for `false`"),
        (
            "(match (ctor Nil) (case (ctor Nil) ()) (case (ctor Cons _ (ctor Nil)) ()))",
            "no arm for `Cons(_, Cons(_, _))`",
        ),
    ],
)
def test_a_faulty_expression_is_explained(body, explanation):
    text = verdict(module(body, LIST, PAIR))
    assert "] main: " in text
    assert explanation in text


@pytest.mark.parametrize(
    ("definition", "explanation"),
    [
        (fn("f", {}, INT, "(app io/read_int)"), "[undeclared-effect]"),
        (fn("f", {}, INT, "(let g io/read_int (app g))"), "[undeclared-effect]"),
        (fn("f", {}, fn_type([], INT), "io/read_int"), "expected () -> Int, got () -> Int !IO"),
        (fn("f", {}, INT, "1", effects="Net"), "unknown effect `Net`"),
        (fn("f", {"x": "a"}, INT, "x", forall="a"), "expected Int, got a"),
        (fn("f", {"x": "a"}, "b", "x", forall="a b"), "expected b, got a"),
        (fn("f", {"x": "a"}, INT, "1"), "unknown type variable: `a`"),
        (fn("f", {}, "Int", "1"), "write a named type with `con`"),
        (fn("f", {}, "(con List)", "1"), "type `List` takes 1 argument, got 0"),
        (fn("f", {}, "(forall (vars a) a)", "1"), "`forall` can only be outermost"),
        (fn("f", {"x x": INT}, INT, "1"), "parameter `x` is bound twice"),
        (fn("f", {"x y": INT}, INT, "1"), "its type has 1 parameter, but `params` names 2"),
        (fn("f", {}, INT, "1") * 2, "function `f` is already defined"),
        (f"(fn f (type {INT}) (params) (body 1))", "must be a `fn-type`"),
        ("(data f (vars))" * 2, "type `f` is already defined"),
        ("(data f (vars) (ctor Nil))", "constructor `Nil` is already defined"),
    ],
)
def test_a_faulty_definition_is_explained(definition, explanation):
    text = verdict(module("()", LIST, definition))
    assert "] f: " in text
    assert explanation in text


@pytest.mark.parametrize(
    ("written", "meant"),
    [(written, meant) for meant, spellings in OTHER_SPELLINGS.items() for written in spellings],
)
def test_another_spelling_of_an_operator_gets_a_hint(written, meant):
    assert meant in PRIMITIVES
    assert verdict(module(f"(app {written} 1 2)")) == (
        f"error: [unbound-var] main: unknown identifier: `{written}`; did you mean `{meant}`?"
    )


@pytest.mark.parametrize("name", ["LT", "EQ", "GT"])
@pytest.mark.parametrize(
    ("body", "explanation"),
    [
        ("(ctor {})", "did you mean `prelude.{}`?"),
        ("(match (app compare 1 2) (case (ctor {}) ()))", "did you mean `prelude.{}`?"),
        ("{}", "`prelude.{}` with `ctor`"),
        ("(match (app compare 1 2) (case {} ()))", "`prelude.{}` with `ctor`"),
    ],
)
def test_an_unqualified_ordering_gets_a_hint(name, body, explanation):
    assert explanation.format(name) in verdict(module(body.format(name)))


def test_a_module_may_define_the_names_that_get_hints():
    definitions = "(data Order (vars) (ctor LT))", fn("<", {"GT": INT}, INT, "GT")
    assert verdict(module("(do (ctor LT) (app < 1) ())", *definitions)) == "ok"


def test_an_exponential_type_gets_a_diagnostic():
    doubling = "(let x 1 " + "(let x (ctor Pair x x) " * 60 + "x" + ")" * 61
    assert "[too-complex] main" in verdict(module(doubling, PAIR))


def test_a_very_wide_pattern_gets_a_diagnostic():
    wide = f"(data Wide (vars) (ctor Wide {BOOL * 3000}))"
    body = f"(match w (case (ctor Wide {'_ ' * 2999} true) 1))"
    source = module("()", wide, fn("f", {"w": "(con Wide)"}, INT, body))
    assert "[too-complex] f" in verdict(source)


@settings(derandomize=True, database=None, deadline=None, max_examples=80)
@given(st.lists(st.tuples(*[st.sampled_from(["_", "true", "false"])] * 3), max_size=8))
def test_exhaustiveness_agrees_with_trying_every_value(rows):
    covered = all(
        any(all(p in ("_", v) for p, v in zip(row, value, strict=True)) for row in rows)
        for value in itertools.product(["true", "false"], repeat=3)
    )
    arms = " ".join(f"(case (ctor Pair (ctor Pair {a} {b}) {c}) ())" for a, b, c in rows)
    text = verdict(module(f"(match (ctor Pair (ctor Pair true true) true) {arms})", PAIR))
    assert text == "ok" if covered else "[non-exhaustive-match]" in text
