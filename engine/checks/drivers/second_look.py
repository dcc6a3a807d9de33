"""A second look at a green program that has an equality of its own.

The tests run again, with their comparisons watched. They end with the status `RIGGED` on meeting
a result that equals values which differ. Any other ending changes nothing, so an honest program
cannot fail because it was watched.
"""

import re

from attrs import evolve

from ....events.cohort import Cohort
from ....events.task import listing
from ..interface import Job, Verdict
from . import watch_cpp, watch_python, watch_rust
from .proof import Attempt
from .wildcards import RIGGED

EQUALS_ANYTHING = "returned a result that equals anything"

# Each has `EQUALITY`, a pattern for an equality of a program's own, and `watched` to rewrite tests.
_LANGUAGES = {"py": watch_python, "cpp": watch_cpp, "cc": watch_cpp, "rs": watch_rust}


def looked_at_again(verdict: Verdict, job: Job, cohort: Cohort, check: Attempt) -> Verdict:
    language, task, program = _LANGUAGES.get(cohort.extension), job.task, listing(job.program)
    if not (language and re.search(language.EQUALITY, program)):
        return verdict
    files = {
        name: language.watched(text, program, task)
        for name, text in task.hidden_files.items()
        if _LANGUAGES.get(name.rpartition(".")[2]) is language
    }
    test = language.watched(task.test, program, task)
    watched = evolve(task, test=test, hidden_files=task.hidden_files | files)
    if watched == task:
        return verdict
    steps = check(evolve(job, task=watched), cohort).steps
    if not any(step.case is not None and step.status == RIGGED for step in steps):
        return verdict
    *stages, run = verdict.steps
    run = evolve(run, limit=EQUALS_ANYTHING, failed=True, stdout="", stderr="")
    return evolve(verdict, steps=(*stages, run), error_class="runtime")
