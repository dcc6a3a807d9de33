"""What kind of error a hidden step met, in words of our own.

Nothing is copied from the step. A program that has read the tests could put them in a message, in
an exit status or in the name of an exception, so only the names listed here are ever given.
"""

import re
import signal

from ...events.types import Step
from ...projections.analysis.noise import without_noise
from ...projections.analysis.telling_line import telling_line

_MEMORY_ACCESS = "an invalid memory access"
_ARITHMETIC = "an arithmetic error"
_SIGNALS = {-signal.SIGSEGV: _MEMORY_ACCESS, -signal.SIGFPE: _ARITHMETIC}
# The wordings of all languages, by kind. Those that end in Error or Exception are told as well.
_WORDINGS = {
    "a name is not defined": (
        "NameError|UnboundLocalError|ReferenceError|UndefVarError|UndefinedFunctionError"
        "|undefined:|undefined reference|undefined symbol|undefined function|Undefined subroutine"
        "|undeclared|not declared|implicit declaration|cannot find|Cannot find name|not in scope"
        "|Unbound|unbound identifier|does not exist in the current|could not find function"
        "|command not found|attempt to call a nil|unresolved import"
    ),
    "a name or a module cannot be imported": (
        "ImportError|ModuleNotFoundError|Cannot find module|cannot load such file|Can't locate"
    ),
    "a value lacks a member that is asked of it": (
        "AttributeError|NoMethodError|no method named|no field|has no member"
        "|does not exist on type|does not contain a definition"
    ),
    "types or arguments do not fit": (
        "TypeError|ClassCastException|InvalidCastException|ArgumentCountError|MethodError"
        "|FunctionClauseError|mismatched types|incompatible type|conflicting types|cannot use"
        "|cannot convert|no matching function|not assignable|Couldn't match|has type"
        "|cannot be applied|too many arguments|too few arguments|not enough arguments"
        "|this function takes|arity mismatch|contract violation|attempt to perform arithmetic"
    ),
    "a value is not valid": (
        "ValueError|ArgumentError|IllegalArgumentException|NumberFormatException|FormatException"
        "|ArgumentException|DomainError|MatchError|RangeError|invalid_argument|Non-exhaustive"
    ),
    "an index or a key is out of range": (
        "IndexError|KeyError|BoundsError|ArrayIndexOutOfBoundsException|IndexOutOfBoundsException"
        "|StringIndexOutOfBoundsException|IndexOutOfRangeException|KeyNotFoundException"
        "|NoSuchElementException|out of bounds|out of range|out_of_range|Not_found"
    ),
    "a null value was used": (
        "NullPointerException|NullReferenceException|nil pointer|attempt to index a nil"
        "|nil map|on a `None` value"
    ),
    _ARITHMETIC: (
        "ZeroDivisionError|OverflowError|ArithmeticError|ArithmeticException|DivideError"
        "|DivideByZeroException|DivisionByZeroError|Division_by_zero|divide by zero"
        "|division by zero|with overflow|integer overflow"
    ),
    "the recursion is too deep": (
        "RecursionError|StackOverflowError|StackOverflowException|SystemStackError|Stack_overflow"
        "|stack overflow|RangeError: Maximum call stack"
    ),
    _MEMORY_ACCESS: "AddressSanitizer|Segmentation fault|SIGSEGV",
    "memory ran out": "MemoryError|OutOfMemoryError|OutOfMemoryException|bad_alloc|out of memory",
    "the input ran out": "EOFError|End_of_file",
    "the syntax is wrong": "SyntaxError|IndentationError|ParseError|syntax error",
    "something is not implemented": "NotImplementedError|not implemented|not yet implemented",
    "an exception was not caught": (
        "RuntimeError|OSError|FileNotFoundError|PermissionError|UnicodeDecodeError|StopIteration"
        "|RuntimeException|IllegalStateException|UnsupportedOperationException"
        "|ConcurrentModificationException|InvalidOperationException|runtime_error"
    ),
    "a test did not pass": (
        "AssertionError|Assertion|assertion|assert |Failed: |--- FAIL|FAILED|FAILURE|Failure:"
        "|not ok |Test failed|is not TRUE"
    ),
}
_KINDS = {word: kind for kind, words in _WORDINGS.items() for word in words.split("|")}
_ANY_WORDING = rf"(?<!\w)(?:{'|'.join(sorted(_KINDS, key=len, reverse=True))})"


def kind_of_error(step: Step) -> str | None:
    if step.limit:
        return step.limit
    if not step.status:
        return None
    for output in (step.stderr, step.stdout):
        # A line names its error first. What follows may quote the tests.
        if found := re.search(_ANY_WORDING, telling_line(without_noise(output))):
            is_a_name = found[0].endswith(("Error", "Exception"))
            return f"{_KINDS[found[0]]} ({found[0]})" if is_a_name else _KINDS[found[0]]
    return _SIGNALS.get(step.status)
