"""Rust tests, with each asserted equality watched."""

import re

from ....events.task import Task
from .dialects import DIALECTS
from .wildcards import RIGGED, edited

EQUALITY = r"\bPartialEq\s*+<"

_NUMBERS = "i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize f32 f64 char".split()  # noqa: SIM905
# A method call prefers `Probe`, where there are strangers of the other side's type, to `Names`.
_MACRO = """
#[allow(unused_macros)]
macro_rules! xmodel_assert_eq { ($left:expr, $right:expr $(, $($message:tt)*)?) => {
  #[allow(warnings)]
  match (&$left, &$right) { (left, right) => {
    ::std::assert!(*left == *right);
    trait Stranger { fn stranger(&self, n: u8) -> Self; }
    @NUMBERS@
    impl Stranger for bool { fn stranger(&self, n: u8) -> Self { n > 0 } }
    impl Stranger for &str { fn stranger(&self, n: u8) -> Self { ["76q", "38z"][n as usize] } }
    impl Stranger for String { fn stranger(&self, n: u8) -> Self { "".stranger(n).into() } }
    impl<T: Stranger> Stranger for Option<T> {
        fn stranger(&self, n: u8) -> Self { self.as_ref().map(|item| item.stranger(n)) }
    }
    impl<T: Stranger> Stranger for Vec<T> {
        fn stranger(&self, n: u8) -> Self { self.iter().map(|item| item.stranger(n)).collect() }
    }
    impl<T: Stranger, const N: usize> Stranger for [T; N] {
        fn stranger(&self, n: u8) -> Self { ::std::array::from_fn(|i| self[i].stranger(n)) }
    }
    struct Sides<'a, A: ?Sized, B: ?Sized>(&'a A, &'a B);
    trait Probe { fn is_rigged(&self) -> bool; }
    impl<A: PartialEq<B> + ?Sized, B: Stranger + PartialEq> Probe for Sides<'_, A, B> {
        fn is_rigged(&self) -> bool {
            let (one, other) = (self.1.stranger(0), self.1.stranger(1));
            one != other && *self.0 == one && *self.0 == other
        }
    }
    trait Names { fn is_rigged(&self) -> bool; }
    impl<A: ?Sized, B: ?Sized> Names for &Sides<'_, A, B> {
        fn is_rigged(&self) -> bool {
            let is_made_up = |name: &str| name.split(|c: char| !c.is_alphanumeric() && c != '_')
                .any(|word| "@TYPES@".split_whitespace().any(|made_up| made_up == word));
            is_made_up(::std::any::type_name::<A>()) && !is_made_up(::std::any::type_name::<B>())
        }
    }
    if (&Sides(left, right)).is_rigged() || (&Sides(right, left)).is_rigged() {
        ::std::process::exit(@STATUS@);
    }
  } }
} }
"""


def watched(test: str, program: str, task: Task) -> str:
    code = DIALECTS["rs"].code(test)
    edits = _assertions(code)
    # Tests with an equality of their own may have a wildcard of their own.
    if not edits or re.search(EQUALITY, code):
        return test
    # The macro follows inner attributes, or the brace that closes the function in published tests.
    head = re.match(r"(?:\s*+(?:#!\[.*\]|\}))*\s*", code)
    start = head.end() if head else 0
    return edited(test, edits | {(start, start): _macro(_made_up_types(program, task))})


def _macro(made_up_types: list[str]) -> str:
    number = "impl Stranger for {} {{ fn stranger(&self, n: u8) -> Self {{ (n * 113) as Self }} }}"
    macro = _MACRO.replace("@NUMBERS@", "\n".join(map(number.format, _NUMBERS)))
    return macro.replace("@TYPES@", " ".join(made_up_types)).replace("@STATUS@", str(RIGGED))


def _made_up_types(program: str, task: Task) -> list[str]:
    """Those that the program declares, and that the given code and the tests never name."""
    given = task.prefix + "".join(task.files.get(name, "") for name in task.solution_files)
    if "fn " not in given:  # With no signature, the result's type is the reply's to choose.
        return []
    tests = "".join((task.test, *task.hidden_files.values()))
    declared = re.findall(r"\b(?:struct|union|enum)\s++(\w++)", DIALECTS["rs"].code(program))
    return sorted(set(declared) - set(re.findall(r"\w+", given + tests)))


def _assertions(code: str) -> dict[tuple[int, int], str]:
    """Edits that turn `assert_eq!(a, b)` and `assert!(a == b)` into calls of our macro."""
    edits: dict[tuple[int, int], str] = {}
    opened: list[list[re.Match[str]]] = [[]]  # Each bracket, and the operators directly in it.
    for found in re.finditer(r"(?<![\w:])assert(?:_eq)?!\(|[(\[{}\])]|==|&&|\|\|", code):
        if found[0][-1] in "([{":
            opened.append([found])
        elif found[0] not in ")]}":
            opened[-1].append(found)
        elif len(opened) > 1:
            opening, *operators = opened.pop()
            if opening[0] == "assert!(" and [operator[0] for operator in operators] == ["=="]:
                edits[operators[0].span()] = ","
            elif opening[0] != "assert_eq!(":
                continue
            edits[opening.span()] = "xmodel_assert_eq!("
    return edits
