"""The proof that tests ran to their end: a random sum, which the last of them prints.

No file holds the sum as text, so a program cannot pass by printing what it finds.
"""

import os
import re
from collections.abc import Callable

from attrs import evolve

from ....events.cohort import Cohort
from ..interface import Job, Verdict

Attempt = Callable[[Job, Cohort], Verdict]

EARLY_EXIT = "exited before the tests had finished"
_PLACEHOLDER = re.compile(r"@([A-Z]+)@")


class Proof:
    def __init__(self) -> None:
        # 14 digits, which every language's numbers hold exactly.
        self._left, self._right = (10**13 + int.from_bytes(os.urandom(5)) for _ in range(2))

    def filled(self, template: str, **texts: str) -> str:
        """`@LEFT@` and `@RIGHT@` are the numbers to add; `@NAME@` is the text given as `name`."""
        texts |= {"left": str(self._left), "right": str(self._right)}
        return _PLACEHOLDER.sub(lambda found: texts[found[1].lower()], template)

    def required_of(self, verdict: Verdict, times: int = 1) -> Verdict:
        """The verdict, given that the run had to print the proof so many times."""
        *stages, run = verdict.steps
        if run.case is None:
            return verdict
        line = re.compile(rf"{self._left + self._right}\n?")
        printed = len(line.findall(f"{run.stdout} {run.stderr}"))
        run = evolve(run, stdout=line.sub("", run.stdout), stderr=line.sub("", run.stderr))
        error_class = verdict.error_class
        if error_class is None and printed < times:
            run, error_class = evolve(run, limit=EARLY_EXIT, failed=True), "runtime"
        return evolve(verdict, steps=(*stages, run), error_class=error_class)
