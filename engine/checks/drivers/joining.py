"""How one language's reply, given code and tests are joined into a file, by patterns alone."""

import re
from collections.abc import Callable, Iterable
from itertools import pairwise

from attrs import evolve, frozen

from ....events.cohort import Cohort
from ....events.task import Task
from .proof import Proof

Rewrite = tuple[str, str | Callable[[re.Match[str]], str]]

_INDENTATION = re.compile(r"^[ \t]*(?=\S)", re.MULTILINE)
_CLOSING = re.compile(r"\A\s*\}")


@frozen
class Syntax:
    """Patterns are regular expressions, in which `^` and `$` stand at each line.

    definition: the start of the function, whose name is `@NAME@`.
    not_code: comments and strings.
    template: the whole file. If the run needs that file, it first takes the tests off the disk. It
        ends with the proof. `@HELPERS@` gives the tests the prefix's functions again.
    brackets: what opens and closes a function; none where `end` closes it.
    opening: statements that must come first, each once, such as imports.
    rewrites: what the program needs in order to stand beside tests, such as another name for main.
    test_rewrites: the same for the tests.
    default_prefix: what a function needs before it, in a task that gives nothing.
    is_compiled: whether the stages need the tests. If so, `no_tests` is the least that they take.
    defines_once: whether it is an error to define a function again.
    details: further or changed texts for the template, from the program and the task.
    """

    definition: str
    not_code: str
    template: str
    brackets: str = "{}"
    opening: str = "(?!)"
    rewrites: tuple[Rewrite, ...] = ()
    test_rewrites: tuple[Rewrite, ...] = ()
    is_compiled: bool = False
    no_tests: str = ""
    default_prefix: str = ""
    defines_once: bool = False
    details: Callable[[str, Task], dict[str, str]] = lambda _program, _task: {}

    def joined(self, task: Task, reply: str) -> str:
        """The reply is the whole function, or else the body that continues the prefix."""
        prefix = _rewritten(task.prefix, self.rewrites) or self.default_prefix
        reply = _rewritten(reply, self.rewrites)
        start = self._start(reply, task.entry_point)
        if start is None and task.prefix:
            given = prefix
            program = prefix.rstrip(" ").removesuffix("\n") + "\n" + reply
            if not self.brackets and not self._has_ended(reply):
                program += "\nend\n"
        else:
            given = prefix[: self._start(prefix, task.entry_point)]
            if self._depth(reply[:start]) or self._repeats(reply, given):
                given = self._openings(given)
            program = given + reply
        # A bracket that the reply opened is the reply's to close.
        closing = self.brackets[1:] * min(self._depth(program), self._depth(given))
        return self._in_order(f"{program}\n{closing}\n")

    def with_tests(self, program: str, task: Task, cohort: Cohort, proof: Proof) -> str:
        test = _rewritten(self._apart_from(program, task.test), self.test_rewrites)
        # Published tests may begin by closing the function, which is closed by now.
        test = _CLOSING.sub("", test)
        texts = {
            "program": program,
            "test": test,
            "file": cohort.program,
            "name": task.entry_point,
            "helpers": self._replaced_helpers(program, task),
        }
        texts |= self.details(program, evolve(task, test=test))
        return self._in_order(proof.filled(self.template, **texts))

    def defines(self, program: str, name: str) -> bool:
        return self._start(program, name) is not None

    def renamed(self, text: str, name: str, new_name: str) -> str:
        """But not in comments and strings, nor as a field."""
        code = self.code(text)
        word = rf"(?<![\w.])(?<!::|->){re.escape(name)}(?![\w!])"
        return re.sub(word, lambda found: name if code[found.start()] == " " else new_name, text)

    def _apart_from(self, program: str, test: str) -> str:
        """The model cannot know the names of the tests' own functions, so these give way."""
        if self.defines_once:
            for name in set(self._names(test)).intersection(self._names(program)):
                test = self.renamed(test, name, f"{name}_of_the_tests")
        return test

    def _replaced_helpers(self, program: str, task: Task) -> str:
        """The functions of the prefix that the tests name, and that the reply defines anew."""
        prefix = _rewritten(task.prefix, self.rewrites)
        code = self.code(prefix)
        written = self._names(program)
        return "".join(
            prefix[start : start + len(code[start:end].rstrip())] + "\n"
            for (start, name), (end, _) in pairwise(self._definitions(code))
            if written.count(name) > 1 and re.search(rf"\b{name}\b", task.test)
        )

    def _names(self, text: str) -> list[str]:
        return [name for _, name in self._definitions(self.code(text))]

    def _definitions(self, code: str) -> list[tuple[int, str]]:
        """Where each function that is not indented starts, and its name."""
        pattern = self.definition.replace("@NAME@", r"(\w+)")
        matches = re.finditer(rf"^(?=\S).*?(?:{pattern})", code, re.MULTILINE)
        return [(found.start(), "".join(found.groups(""))) for found in matches]

    def code(self, text: str) -> str:
        """With comments and strings blanked, and all else where it was."""
        pattern = re.compile(self.not_code, re.MULTILINE)
        return pattern.sub(lambda found: re.sub(".", " ", found[0]), text)

    def _start(self, text: str, name: str) -> int | None:
        """Of the line on which the function is defined."""
        pattern = self.definition.replace("@NAME@", re.escape(name))
        found = re.search(pattern, self.code(text), re.MULTILINE)
        return text.rfind("\n", 0, found.start()) + 1 if found else None

    def _depth(self, text: str) -> int:
        """How many brackets it leaves open."""
        if not self.brackets:
            return 0
        code = self.code(text)
        return max(0, code.count(self.brackets[0]) - code.count(self.brackets[1]))

    def _has_ended(self, body: str) -> bool:
        """Whether it has the function's `end`, which stands left of its first line."""
        depths = [len(blanks) for blanks in _INDENTATION.findall(self.code(body))]
        return bool(depths) and min(depths) < depths[0]

    def _repeats(self, reply: str, given: str) -> bool:
        """Whether the reply holds its own copy of the given helpers."""
        helpers = self._without_openings(given)
        return "".join(self.code(helpers).split()) in "".join(self.code(reply).split())

    def _openings(self, text: str) -> str:
        statements = re.findall(rf"^(?:{self.opening})", text, re.MULTILINE)
        return "".join(f"{statement}\n" for statement in dict.fromkeys(statements))

    def _without_openings(self, text: str) -> str:
        return re.sub(rf"^(?:{self.opening})[ \t]*\n?", "", text, flags=re.MULTILINE)

    def _in_order(self, text: str) -> str:
        return self._openings(text) + self._without_openings(text)


def _rewritten(text: str, rewrites: Iterable[Rewrite]) -> str:
    for pattern, replacement in rewrites:
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    return text
