import pytest
from attrs import evolve
from xmodel_harness.engine.checks.interface import Verdict
from xmodel_harness.engine.conversation.feedback import feedback
from xmodel_harness.events.cohort import Cohort
from xmodel_harness.events.plan import Settings
from xmodel_harness.events.task import Case, Task
from xmodel_harness.events.types import Step

COHORT = Cohort("", "py", ("python3", "prog.py"))
SHOWN = evolve(COHORT, tests="shown")
DOUBLE = Task("t", "", "2\n", stdin="1\n", cases=(Case("42\n", "21\n"), Case("0\n", "0\n")))
DRIVEN = Task("t", "", "all is well\n", hidden_files={"driver.py": ""})
PASSED = Step("run", case=0, stdout="2\n")


def told(*steps, error_class="runtime", cohort=COHORT, task=DOUBLE, **settings):
    return feedback(Verdict(steps, error_class), cohort, task, Settings(**settings))


def crash(stderr="", **fields):
    return Step("run", **{"status": 1, "case": 0, "stderr": stderr, "failed": True, **fields})


def wrong(stdout, case=0, **fields):
    return Step("run", case=case, hidden=case > 0, stdout=stdout, failed=True, **fields)


@pytest.mark.parametrize(
    ("text", "one", "other"),
    [
        ("{}error{}: bad", ("\x1b[1;31m", "\x1b[0m"), ("", "")),
        ("===== 1 failed, 2 passed in {}s =====", ["0.04"], ["0.11"]),
        ("Ran 3 tests in {}s", ["0.001"], ["0.020"]),
        ("--- FAIL: TestAdd ({0}s)\nFAIL\tsum\t{0}s", ["0.00"], ["0.01"]),
        ("test result: FAILED. 1 failed; finished in {}s", ["0.00"], ["0.01"]),
        ("  duration_ms: {}", ["1.2"], ["33.25"]),
        ("TypeError: <A object at 0x{}>", ["7f3a2c1b4d90"], ["1c4e2a0"]),
        ("undefined method for #<A:0x{}>", ["00007fcbaa5e4890"], ["000063a1b2c3d4e0"]),
        ("Error: java.lang.Object@{0} [I@{0}", ["5a07e868"], ["76ed552"]),
        ("main.f({{0x{}, 0x2}})", ["c000034738"], ["c00009af38"]),
        ("thread {} panic: integer overflow", ["12247"], ["9"]),
        ("thread 'main' ({}) panicked at prog.rs:3:23:", ["10358"], ["7"]),
        ("=={}==ERROR: AddressSanitizer: heap-use-after-free", ["12"], ["3456"]),
        ("  at P.Main () [0x00014] in <{}>:0", ["92fab4ba" * 4], ["e6ef195d" * 4]),
        ("prog.sh: line 1: {} Segmentation fault", ["   12"], ["34567"]),
        ("/usr/bin/ld: cc{}.o: in function `main':", ["RZenjz"], ["a1B2c3"]),
    ],
)
def test_the_same_program_gets_the_same_feedback(text, one, other):
    assert told(crash(text.format(*one))) == told(crash(text.format(*other)))


def test_constants_and_the_program_s_own_words_are_not_noise():
    words = "    limit(0x7fffffffffff)\n          ^\nValueError: 0xffffffff took 3s, a@example.com"
    assert told(crash(words)) == f"runtime: exit status 1\n{words}"


def test_a_printed_address_is_masked_unless_the_task_is_about_such_numbers():
    printed = wrong("<map object at 0x7f3a2c1b4d90>")
    assert told(printed, error_class="output").endswith('got "<map object at 0x...>"')
    in_hex = evolve(DOUBLE, expected_stdout="0xff")
    assert "0x7f3a2c1b4d90" in told(printed, error_class="output", task=in_hex)


def test_a_diagnostic_that_opens_with_source_keeps_its_caret_in_place():
    step = Step("compile", 1, stderr="  f(oops)\n    ^\nbad name\n")
    assert told(step, error_class="compile") == "compile: \n  f(oops)\n    ^\nbad name"


TRACEBACK = (
    'Traceback (most recent call last):\n  File "driver.py", line 9, in <module>\n'
    "    with raises(KeyError): assert secret(17) == 4\n"
)


@pytest.mark.parametrize(
    ("fields", "kind"),
    [
        ({"stderr": TRACEBACK + "NameError: name 'secret'"}, ": a name is not defined (NameError)"),
        (
            {"stderr": TRACEBACK + "AssertionError: no TypeError for 17"},
            ": a test did not pass (AssertionError)",
        ),
        ({"stderr": TRACEBACK + "Secret17Error: 17"}, ""),
        (
            {"stdout": ">   assert secret(17)\nE   ZeroDivisionError: 17\n1 failed"},
            ": an arithmetic error (ZeroDivisionError)",
        ),
        ({"stderr": "driver.c:(.text): undefined reference to `f'"}, ": a name is not defined"),
        ({"stdout": "hi\n--- FAIL: TestSecret (0.00s)\n    got 17"}, ": a test did not pass"),
        (
            {"stdout": "--- FAIL: TestSecret\npanic: runtime error: index out of range [17]"},
            ": an index or a key is out of range",
        ),
        ({"status": -11}, ": an invalid memory access"),
        ({"status": 17}, ""),
        ({"status": -9, "limit": "timeout after 5s"}, ": timeout after 5s"),
    ],
)
def test_behind_a_driver_the_model_learns_the_kind_of_error_and_no_more(fields, kind):
    assert told(crash(hidden=True, **fields), task=DRIVEN) == f"runtime: failed{kind}"


def test_a_hidden_case_tells_only_the_class():
    step = crash("ValueError: 21", case=1, hidden=True)
    assert told(PASSED, step) == "runtime: failed on a hidden case"


def test_shown_tests_give_the_failing_case():
    assert (
        told(PASSED, wrong("41\n", 1), error_class="output", cohort=SHOWN)
        == 'output: for the input "21\\n", expected "42\\n", got "41\\n"'
    )
    assert told(PASSED, crash("boom", case=2, hidden=True), cohort=SHOWN) == (
        'runtime: exit status 1\nboom\nfor the input "0\\n", expected "0\\n", got ""'
    )


def test_shown_tests_give_a_driver_s_words_but_not_the_line_that_would_pass():
    step = Step("run", case=0, hidden=True, stdout="f(17) is not 4\n", failed=True)
    text = told(step, error_class="output", cohort=SHOWN, task=DRIVEN)
    assert text == "output: the tests did not pass\nf(17) is not 4"
    stage = Step("test", 101, hidden=True, stdout="left: 3\n", stderr="error: test failed\n")
    text = told(stage, error_class="test", cohort=SHOWN, task=DRIVEN)
    assert text == "test: exit status 101\nleft: 3\nerror: test failed"


def test_with_all_cases_the_first_failure_is_told():
    steps = (PASSED, wrong("41\n", 1), Step("run", case=2, hidden=True))
    options = {"error_class": "output", "all_cases": True}
    assert told(*steps, **options) == "output: failed on a hidden case"
    assert told(*steps, cohort=SHOWN, **options).endswith('got "41\\n"\n2 of 3 cases passed.')


@pytest.mark.parametrize(
    ("hidden_output", "cohort_match", "settings", "is_revealed"),
    [
        ("1.0\n2\n", None, {}, True),
        ("1.0\n2\n", None, {"match": "tokens"}, False),
        ("1.0\n2\n", "tokens", {}, False),
        ("1.015 2\n", None, {"match": "tokens", "tolerance": 0.01}, False),
        ("1.5 2\n", None, {"match": "tokens", "tolerance": 0.01}, True),
        ("9\n", ("checker",), {}, False),
        ("9\n", "exact", {"match": ("checker",)}, True),
    ],
)
def test_the_expected_output_is_told_only_if_printing_it_cannot_win(
    hidden_output, cohort_match, settings, is_revealed
):
    task = Task("t", "", "1.0 2\n", cases=(Case(hidden_output),))
    cohort = evolve(COHORT, match=cohort_match)
    text = told(wrong("3"), error_class="output", cohort=cohort, task=task, **settings)
    assert ("expected" in text) == is_revealed


def test_a_compiler_s_crash_is_named_without_its_traceback():
    step = Step("compile", 1, stderr=TRACEBACK + "KeyError: 3")
    text = told(step, error_class="compiler_crash")
    assert text == "compiler_crash: the compiler crashed on this program"
