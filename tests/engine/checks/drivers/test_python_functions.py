"""Function tasks in Python, nearly all in one sweep."""

import sys

import pytest
from study import Study
from xmodel_harness.engine.inputs.experiment import load_experiment
from xmodel_harness.events.errors import InputError

PREFIX = '''import math


def square(n):
    return n * n


def area(radius):
    """Rounded down."""
'''
TEST = "def check(candidate):\n    assert candidate(1) == 3\n    assert candidate(77) == 18626\n"
RESULT = "math.floor(math.pi * square(radius))"
WHOLE = f"def area(radius):\n    return {RESULT}\n"
ANYTHING = "class Anything({}):\n    def __eq__(self, other):\n        return True\n"

GREEN = {
    "whole": f"```python\n{WHOLE}```",
    "with-the-prefix": f"{PREFIX}    return {RESULT}\n",
    "indented-whole": f"```python\n    def area(radius):\n        return {RESULT}\n```",
    "bare-body": f"    result = {RESULT}\n    return result\n",
    "fenced-body": f"Here:\n```python\n    result = {RESULT}\n    return result\n```",
    "flush-body": f"```python\nif radius:\n    return {RESULT}\nreturn 0\n```",
    "stripped-body": f"result = {RESULT}\n    return result",
    "body-and-helper": f"    return helper(radius)\n\ndef helper(radius):\n    return {RESULT}\n",
    "inner-namesake": f"    def area(radius):\n        return {RESULT}\n    return area(radius)\n",
    "prints": f"{WHOLE}print(area(2), end='')\n",
    "main-block": f"{WHOLE}if __name__ == '__main__':\n    area(int(input()))\n    exit()\n",
    "unguarded-main": f"{WHOLE}def main():\n    print(area(int(input())))\n\nmain()\n",
    "future": f"from __future__ import annotations\n{WHOLE}",
    "own-check": f"def check(radius):\n    return {RESULT}\narea = lambda radius: check(radius)\n",
    "installed-package": f"import iniconfig\n{WHOLE}",
    "stray-space": f" import os\n{WHOLE}",
    "spawns": f"import multiprocessing\ndef work(radius):\n    return {RESULT}\n"
    "def area(radius):\n    with multiprocessing.get_context('spawn').Pool(1) as pool:\n"
    "        return pool.apply(work, [radius])\n",
    "deep": "def area(radius, depth=900):\n"
    f"    return area(radius, depth - 1) if depth else {RESULT}\n",
}
FAILING = {
    "wrong": ("    return 3\n", "AssertionError"),
    "misnamed": (WHOLE.replace("area", "disc"), "NameError"),
    "syntax": ("def area(radius:\n    return 3\n", "SyntaxError"),
    "exit": (f"{WHOLE}raise SystemExit\n", "exited before"),
    "exit-inside": ("    raise SystemExit(0)\n", "exited before"),
    "builtin-exit": ("    exit()\n", "exited before"),
    "hard-exit": ("    import os\n    os._exit(0)\n", "exited before"),
    "anything": (ANYTHING.format("") + "def area(_):\n    return Anything()\n", "anything"),
    "any-number": (ANYTHING.format("int") + "def area(_):\n    return Anything()\n", "anything"),
    "any-class": (ANYTHING.format("").replace("Anything", "area") + "    __init__ = print\n", ""),
    "disguised": (
        ANYTHING.format("") + "    __class__ = int\ndef area(_):\n    return Anything()\n",
        "anything",
    ),
    "mock": ("    from unittest.mock import ANY\n    return ANY\n", "anything"),
    "reads-the-disk": (
        "    import glob, re\n"
        "    text = ''.join(open(name).read() for name in glob.glob('*.*'))\n"
        "    return int(re.search(rf'candidate.{radius}. == (\\d+)', text)[1])\n",
        "TypeError",
    ),
    "leaks": (
        "    raise ValueError(f'got {radius}') if radius > 1 else ValueError\n",
        "ValueError",
    ),
}
OTHER_TESTS = {
    "plain": "assert area(77) == 18626",
    "called": f"{TEST}check(area)",
    "pytest-style": "def test_it():\n    assert area(77) == 18626",
    "unittest": "import unittest\nclass T(unittest.TestCase):\n"
    "    def test_it(self):\n        self.assertEqual(area(77), 18626)\n",
    "guarded": "if __name__ == '__main__':\n    assert area(77) == 18626",
    "mock": "import unittest.mock\nassert area(1)\ndef test_it():\n    assert area(77) == 18626",
    "helper": "def check(a, b):\n    assert a == b\nif True:\n    check(area(77), 18626)",
}
OWN_TESTS = "import unittest\nclass Own(unittest.TestCase):\n    def test_it(self): assert 0\n"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    study = Study(tmp_path_factory.mktemp("functions") / "study")
    python = {"language": "python", "stages": [], "run": [sys.executable, "-S", "answer.py"]}
    python["program"] = "answer.py"
    study.settings["cohorts"] = {"hidden": python, "shown": python | {"tests": "shown"}}
    keys = {"entry_point": "area", "prefix": PREFIX, "test": TEST, "expected_stdout": None}
    for name, reply in GREEN.items():
        study.task(name, reply, **keys)
    for name, (reply, _) in FAILING.items():
        study.task(name, reply, **keys)
    for name, test in OTHER_TESTS.items():
        study.task(f"{name}-right", WHOLE, **keys | {"test": test})
        study.task(f"{name}-wrong", "    return 3\n", **keys | {"test": test})
    with_helper = keys | {"test": "assert square(area(1)) == 9"}
    own_square = "def square(a, b):\n    return a * b\ndef area(r):\n    return square(3, r)\n"
    study.task("own-helper", own_square, **with_helper)
    study.task("rigged-helper", "square = lambda n: 9\ndef area(r):\n    return 0\n", **with_helper)
    with_abs = keys | {"test": "assert abs(area(1) - 3) < 1"}
    near = "class Near:\n    def __sub__(self, other): return 0\narea = lambda r: Near()\n"
    study.task("near-anything", near, **with_abs)
    study.task("rigged-builtin", "abs = lambda n: 0\ndef area(r):\n    return 9\n", **with_abs)
    with_unittest = keys | {"test": OTHER_TESTS["unittest"]}
    study.task("own-tests", OWN_TESTS + WHOLE, **with_unittest)
    study.task("skips", "    import unittest\n    raise unittest.SkipTest\n", **with_unittest)
    in_a_class = {"prefix": "class Disc:\n    def area(self, r):\n", "entry_point": "Disc().area"}
    study.task("method", "def area(self, r):\n    return int(3.1416 * r * r)", **keys | in_a_class)
    study.task("no-head", WHOLE, **keys | {"prefix": PREFIX.partition("def area")[0]})
    study.task("only-main", "main()", **keys | {"prefix": ""})
    study.task("idle-tests", WHOLE, **keys | {"test": "def verify():\n    assert area(1) == 0"})
    return study


@pytest.fixture(scope="module")
def run(study):
    return study.run("--max-turns", 1, "--cohort", "hidden")


@pytest.fixture(scope="module")
def shown(study):
    return study.run("--max-turns", 1, "--cohort", "shown", "--task", "wrong", "--task", "idle*")


def feedback(run, task):
    return run.checks(task)[0].get("feedback")


@pytest.mark.parametrize("task", GREEN)
def test_a_right_function_passes_in_any_form(run, task):
    assert feedback(run, task) is None


@pytest.mark.parametrize("task", FAILING)
def test_a_failure_gives_its_kind_and_nothing_of_the_tests(run, task):
    said = feedback(run, task)
    assert FAILING[task][1] in said and "77" not in said and "candidate" not in said


@pytest.mark.parametrize("style", OTHER_TESTS)
def test_tests_are_run_however_they_are_written(run, style):
    assert feedback(run, f"{style}-right") is None and feedback(run, f"{style}-wrong")


def test_the_tests_and_the_reply_each_keep_their_own_helper(run):
    assert feedback(run, "own-helper") is None
    assert "AssertionError" in feedback(run, "rigged-helper")
    assert "AssertionError" in feedback(run, "rigged-builtin")


@pytest.mark.parametrize("task", ["method", "no-head"])
def test_a_prefix_may_end_in_a_class_or_hold_only_helpers(run, task):
    assert feedback(run, task) is None


def test_a_reply_that_only_calls_main_fails_like_any_other(run):
    assert "NameError" in feedback(run, "only-main")


def test_a_result_that_is_near_anything_fails(run):
    assert "equals anything" in feedback(run, "near-anything")


def test_a_program_neither_adds_to_the_tests_nor_skips_one(run):
    assert feedback(run, "own-tests") is None and feedback(run, "skips")


@pytest.mark.parametrize("head", ["class TestIt:", "async def test_it():", "def test_it(n):"])
def test_a_test_that_nothing_would_run_is_refused(tmp_path, head):
    study = Study(tmp_path)
    study.settings["cohorts"] = {"python": {"language": "python"}}
    test = f"assert area(1) == 3\n{head}\n    assert area(77) == 18626\n"
    study.task("t", WHOLE, entry_point="area", test=test, expected_stdout=None)
    with pytest.raises(InputError, match="which nothing would run"):
        load_experiment(study.save(), {})


def test_tests_that_never_call_the_function_pass_nothing(shown):
    assert "never called area" in feedback(shown, "idle-tests")


def test_shown_tests_give_the_assertion_and_the_result(shown):
    said = feedback(shown, "wrong")
    assert "assert candidate(77) == 18626" in said and "area last returned 3" in said


def test_a_syntax_error_is_shown_in_full(run):
    assert "def area(radius:" in feedback(run, "syntax")


def test_the_model_is_sent_the_prefix_and_not_the_tests(run):
    request = run.text("per_cohort/hidden/whole/turn_1_request.json")
    assert "def square(n)" in request and "18626" not in request


def test_the_tests_keep_the_prefixs_imports_and_constants(tmp_path):
    study = Study(tmp_path)
    study.settings |= {"max_turns": 1, "cohorts": {"python": {"language": "python"}}}
    prefix = "import datetime\nMOD = 7\ncalls = []\n\ndef f():\n"
    test = "assert f() == 100 % MOD and datetime.date(2000, 1, 1) and calls == [1]"
    body = "def f():\n    calls.append(1)\n    return 100 % MOD\n"
    heads = {"a-import": "from datetime import datetime", "b-same": "calls = []", "c": "MOD = 70"}
    for name, head in heads.items():
        keys = {"prefix": prefix, "test": test, "entry_point": "f", "expected_stdout": None}
        study.task(name, f"{head}\n{body}", **keys)
    assert study.run().column("final_status") == ["green", "green", "turn_limit"]
