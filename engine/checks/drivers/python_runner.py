"""Not imported: with a call of `run` added, this text is the program of a Python function task.

It runs on the cohort's Python, which may be old, and imports next to nothing, to start quickly.
"""

import posix  # Built in, while `os` would add a tenth to the time of a check.
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

TESTS = "tests.py"


class Watched:
    """The function under test, as the tests see it."""

    def __init__(self, function: "Any") -> None:
        self.__wrapped__ = function
        self.was_called = False
        self.exited = False
        self.last_result = None

    def __call__(self, /, *args: "Any", **kwargs: "Any") -> "Any":
        self.was_called = True
        try:
            self.last_result = self.__wrapped__(*args, **kwargs)
        except SystemExit:
            self.exited = True
            raise
        except Exception as error:
            if type(error).__name__ == "SkipTest":
                raise AssertionError("the program may not skip a test") from None
            raise
        return self.last_result

    def __getattr__(self, name: str) -> "Any":
        return getattr(self.__wrapped__, name)


class SiteOnDemand:
    """`python3 -S` starts several times faster. This finds installed packages all the same."""

    @classmethod
    def find_spec(cls, name: str, path: "Any", target: "Any" = None) -> "Any":
        sys.meta_path.remove(cls)
        __import__("site").main()
        specs = (finder.find_spec(name, path, target) for finder in sys.meta_path)
        return next(filter(None, specs), None)


def is_a_test_case(value: object) -> bool:
    unittest = sys.modules.get("unittest")
    return bool(unittest and isinstance(value, type) and issubclass(value, unittest.TestCase))


def run_tests(test: str, namespace: "dict[str, Any]", candidate: "Any") -> None:
    """Tests may run as they stand, or define `check(candidate)`, or tests for a framework."""
    before = dict(namespace)
    exec(compile(test, TESTS, "exec"), namespace)
    defined = {name: value for name, value in namespace.items() if value is not before.get(name)}
    for name, value in defined.items():
        if type(value) is not type(run_tests) or f"\n{name}(" in test:
            continue
        parameters = value.__code__.co_argcount - len(value.__defaults__ or ())
        if name == "check" and parameters <= 1:
            value(candidate)
        elif name.startswith("test") and not parameters:
            value()
    if any(map(is_a_test_case, defined.values())):
        sys.modules["unittest"].main(argv=[TESTS])


def new_module(name: str) -> "dict[str, Any]":
    sys.modules[name] = type(sys)(name)
    sys.modules[name].__file__ = __file__
    return sys.modules[name].__dict__


def load_and_test(
    program: str, helpers: str, test: str, entry_point: str, watched: "list[Watched]"
) -> None:
    # Not as `__main__`, so that a main block stays idle. A spawned process imports it by this name.
    written = new_module(__file__.rpartition("/")[2].partition(".")[0])
    exec(compile(program, __file__, "exec"), written)
    candidate = eval(entry_point, written)
    if not isinstance(candidate, type):
        candidate = Watched(candidate)
        watched.append(candidate)
    tests = new_module("__main__")
    # The tests keep their own `abs` or `sorted`, and the program's own tests are not run.
    built_in = vars(sys.modules["builtins"])
    for name, value in written.items():
        if name not in built_in and not is_a_test_case(value):
            tests[name] = value
    exec(helpers, tests)
    tests[entry_point] = candidate
    try:
        run_tests(test, tests, candidate)
    except SystemExit as ending:  # As unittest ends.
        if ending.code or not watched or watched[0].exited:
            raise
    if watched and not watched[0].was_called:
        raise AssertionError(f"the tests never called {entry_point}")


def run(
    program: str, helpers: str, test: str, entry_point: str, is_shown: bool, report: str, proof: int
) -> None:
    with open(__file__, "w", encoding="utf-8") as file:  # The tests leave the disk.
        file.write(program)
    if sys.flags.no_site:
        sys.meta_path.append(SiteOnDemand)
        vars(sys.modules["builtins"]).update(exit=sys.exit, quit=sys.exit)
    watched: list[Watched] = []
    try:
        load_and_test(program, helpers, test, entry_point, watched)
    except Exception as error:
        sys.stderr = sys.__stderr__
        if is_shown and watched and watched[0].was_called and isinstance(error, AssertionError):
            print(f"{entry_point} last returned {watched[0].last_result!r:.500}", file=sys.stderr)
        reporter: dict[str, Any] = {}
        exec(report, reporter)
        reporter["report"](error, {__file__: program, TESTS: test}, globals())
        sys.exit(1)
    if not sys.stdout.closed:
        sys.stdout.flush()
    posix.write(1, b"%d\n" % proof)
    posix._exit(0)  # pyright: ignore[reportPrivateUsage]
