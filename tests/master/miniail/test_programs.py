from miniail_support import (
    BOOL,
    INT,
    LIST,
    PAIR,
    build_text,
    fn,
    fn_type,
    module,
    prints,
)

LEAST, GREATEST = -(2**63), 2**63 - 1
READ = "(app io/read_int)"


def assert_values(expected, folder, *definitions, stdin=""):
    result = build_text(module(prints(*expected), *definitions), folder)(stdin)
    assert (result.returncode, result.stderr) == (0, "")
    assert dict(zip(expected, map(int, result.stdout.split()), strict=True)) == expected


def test_arithmetic_wraps_and_division_truncates(tmp_path):
    expected = {
        f"(app + {GREATEST} 1)": LEAST,
        f"(app - {LEAST} 1)": GREATEST,
        f"(app * {GREATEST} 2)": -2,
        f"(app / {LEAST} -1)": LEAST,
        f"(app % {LEAST} -1)": 0,
        "(app / -7 2)": -3,
        "(app % -7 2)": -1,
        "(app % 7 -2)": 1,
        "(app - 1 -1)": 2,
    }
    assert_values(expected, tmp_path)


def test_comparisons_and_logic(tmp_path):
    expected = {}
    arms = "(case (ctor prelude.LT) -1) (case (ctor prelude.EQ) 0) (case (ctor prelude.GT) 1)"
    for n in (-1, 0, 1):
        expected[f"(match (app compare {n} 0) {arms})"] = n
        for name in ("eq", "ne", "lt", "le", "gt", "ge"):
            expected[f"(if (app {name} {n} 0) 1 0)"] = getattr(n, f"__{name}__")(0)
    crash = "(app eq 0 (app / 1 0))"
    expected[f"(if (app and false {crash}) 1 0)"] = 0
    expected[f"(if (app or true {crash}) 1 0)"] = 1
    expected["(if (app and true (app or false (app not false))) 1 0)"] = 1
    assert_values(expected, tmp_path)


def test_evaluation_goes_left_to_right(tmp_path):
    expected = {
        f"(app - {READ} {READ})": -1,
        f"(app minus {READ} {READ})": -2,
        f"(match (ctor Pair {READ} {READ}) (case (ctor Pair a b) (app - a b)))": -3,
        f"(app (if (app eq {READ} 7) - +) {READ} {READ})": -4,
    }
    minus = fn("minus", {"a": INT, "b": INT}, INT, "(app - a b)")
    assert_values(expected, tmp_path, PAIR, minus, stdin="1 2 1 3 1 4 7 1 5")


def test_polymorphism_function_values_and_nested_patterns(tmp_path):
    fold = fn(
        "fold",
        {"f": fn_type(["b", "a"], "b"), "total": "b", "list": "(con List a)"},
        "b",
        "(match list (case (ctor Nil) total)"
        " (case (ctor Cons x rest) (app fold f (app f total x) rest)))",
        forall="a b",
    )
    score = fn(
        "score",
        {"total": INT, "pair": f"(con Pair {BOOL} {INT})"},
        INT,
        "(match pair (case (ctor Pair _ 0) 100) (case (ctor Pair true n) (app + total n))"
        " (case (ctor Pair false _) total))",
    )
    pairs = "(ctor Nil)"
    for pair in ("true 5", "false 9", "true 0"):
        pairs = f"(ctor Cons (ctor Pair {pair}) {pairs})"
    expected = {
        "(app fold * 2 (ctor Cons 3 (ctor Cons 4 (ctor Nil))))": 24,
        f"(app fold score 0 {pairs})": 105,
        "(match (do) (case () 1))": 1,
    }
    assert_values(expected, tmp_path, fold, score, LIST, PAIR)


def test_no_name_collides_with_c_or_the_prelude(tmp_path):
    names = ["int", "printf", "program", "V", "f0", "v1", "again", "a-b", "a_b", "*/", "??/", "and"]
    definitions = [fn(name, {name: INT}, INT, f"(app + {name} 1)") for name in names]
    expected = {f"(app {name} {index})": index + 1 for index, name in enumerate(names)}
    expected["(let x 1 (app + (let x 10 x) x))"] = 11
    expected["(let + - (app + 5 3))"] = 2
    assert_values(expected, tmp_path, *definitions)


def test_deep_recursion(tmp_path):
    def countdown(name, params, base, step):
        return fn(name, dict.fromkeys(params, INT), INT, f"(if (app eq n 0) {base} {step})")

    definitions = [
        countdown("swap", "nab", "(app - a b)", "(app swap (app - n 1) b a)"),
        countdown("sum", "n", "0", "(app + n (app sum (app - n 1)))"),
        countdown("even", "n", "1", "(app odd (app - n 1))"),
        countdown("odd", "n", "0", "(app even (app - n 1))"),
    ]
    expected = {
        "(app swap 10000001 1 3)": 2,  # more calls than the stack would hold
        "(app sum 100000)": 5000050000,
        "(app even 1000000)": 1,
    }
    assert_values(expected, tmp_path, *definitions)


def test_reading_until_the_end(tmp_path):
    body = f"(if (app io/at_end) () (do {prints(READ)} (app main)))"
    run = build_text(module(body), tmp_path)
    assert run("").stdout == ""
    assert run(f" 1\t-2\r\n+3 {LEAST}\n\n").stdout == f"1\n-2\n3\n{LEAST}\n"
    for text in ("1x", "-", "1.5"):
        assert run(text).stderr == "runtime error: io/read_int: the input is not an integer\n"


def test_run_time_errors_are_named_and_keep_earlier_output(tmp_path):
    arms = f"(case 0 (app / 1 0)) (case 1 (app % 1 0)) (case 2 {READ}) (case _ (app endless))"
    endless = fn("endless", {}, INT, "(do (app endless) 1)")
    run = build_text(module(prints("7", f"(match {READ} {arms})"), endless), tmp_path)
    messages = ["division by zero", "division by zero", "end of input", "stack overflow"]
    for choice, message in enumerate(messages):
        result = run(str(choice))
        assert (result.returncode, result.stdout) == (1, "7\n")
        assert message in result.stderr
