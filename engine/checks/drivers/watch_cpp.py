"""C++ tests, with each `==` and `!=` watched."""

import re

from ....events.task import Task
from .dialects import DIALECTS
from .wildcards import RIGGED, edited

EQUALITY = r"\boperator\s*+(?:==|<=>)"

# The group is an operator to watch. What the compiler works out by itself is matched only to be
# passed over, and null pointers stay as they are too.
_COMPARISON = re.compile(
    r"^\s*#.*|\b(?:static_assert|STATIC_\w+|constexpr)\b.*|([=!]=)(?!\s*+(?:NULL|nullptr))",
    re.MULTILINE,
)
# `a == b` becomes `a >> xmodel::Equals{true} >> b`, so that operands need not be parsed.
_WATCHER = """
#pragma GCC diagnostic ignored "-Wsign-compare"
#pragma GCC diagnostic ignored "-Wparentheses"
#include <cstdlib>
#include <string>
#include <type_traits>
#include <utility>
namespace xmodel {
struct Last {};  // Overloads are tried in the order of these tags.
struct Third : Last {};
struct Second : Third {};
struct First : Second {};

// One of two values that differ. A program's own constructor might make them alike.
template <class T, std::enable_if_t<std::is_arithmetic<T>{} || std::is_enum<T>{}, int> = 0>
T stranger(int n, First) { return static_cast<T>(n * 70001); }
template <class T, std::enable_if_t<std::is_constructible<std::string, T>{}, int> = 0>
auto stranger(int n, Second) -> decltype(T("")) { return T(n ? "70625q" : "38417z"); }
template <class T, class Item = typename T::value_type, class = typename T::allocator_type>
auto stranger(int n, Third) -> decltype(T{stranger<Item>(n, First{})}) {
    return T{stranger<Item>(n, First{})};
}

// Whether `a` equals two values of the type of `b` that differ.
template <class A, class B, class T = std::decay_t<B>>
auto is_rigged(A &a, B &, First) -> decltype(bool(a == stranger<T>(0, First{}))) {
    return a == stranger<T>(0, First{}) && a == stranger<T>(1, First{});
}
template <class A, class B>
auto is_rigged(A &a, B &b, Second) -> decltype(bool(a == b) && bool(b == B{})) {
    return !std::is_same<const A, const B>{} && a == b && a == B{} && !(b == B{});
}
template <class A, class B> bool is_rigged(A &, B &, Last) { return false; }

template <class A, class B> void watch(A &a, B &b) {
    try {
        if (!std::is_scalar<A>{} && is_rigged(a, b, First{})) std::_Exit(@STATUS@);
    } catch (...) {}
}

struct Equals { bool is_wanted; };
template <class A> struct Left { A &value; bool is_wanted; };
template <class A> Left<std::remove_reference_t<A>> operator>>(A &&a, Equals equals) {
    return {a, equals.is_wanted};
}
template <class A, class B> bool operator>>(Left<A> left, B &&b) {
    watch(left.value, b);
    watch(b, left.value);
    return bool(left.value == b) == left.is_wanted;
}
}
"""


def watched(test: str, _program: str, _task: Task) -> str:
    code = DIALECTS["cpp"].code(test)
    comparisons = [found for found in _COMPARISON.finditer(code) if found[1]]
    # Tests with an equality of their own may have a wildcard of their own.
    if not comparisons or re.search(EQUALITY, code):
        return test
    edits = {
        found.span(): f">> xmodel::Equals{{{str(found[1] == '==').lower()}}} >>"
        for found in comparisons
    }
    # The watcher follows the includes, or the brace with which published tests close the function.
    heads = re.finditer(r"\A(?:\s*\})?|^#include.*", code[: comparisons[0].start()], re.MULTILINE)
    start = max(head.end() for head in heads)
    return edited(test, edits | {(start, start): _WATCHER.replace("@STATUS@", str(RIGGED))})
