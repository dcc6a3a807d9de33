"""A function task: the reply is joined to the given code, and then to the tests."""

import re

from attrs import evolve

from ....events.cohort import Cohort
from ....events.task import listing
from ....events.types import first_failure
from ..interface import Job, Verdict
from .dialects import DIALECTS
from .joining import Syntax
from .proof import Attempt, Proof
from .python import Python

_LANGUAGES: dict[str, Syntax | Python] = {"py": Python(), **DIALECTS}
EXTENSIONS = sorted(_LANGUAGES)

_SYNTAX_ERROR = re.compile(r"(Syntax|Indentation|Tab|Parse) ?Error", re.IGNORECASE)
# A script's main function stays idle, as that of a compiled program does.
_CALL_OF_MAIN = re.compile(
    r"""^(?:main(?:\(\)| "\$@")?|(?:(?:sys\.)?exit|raise SystemExit)\(main\(\)\));?(?=\s*\Z)""",
    re.MULTILINE,
)


def check_function(job: Job, cohort: Cohort, attempt: Attempt) -> Verdict:
    """Where the function does not compile even without the tests, the model may be told why."""
    language, task = _LANGUAGES[cohort.extension.lower()], job.task
    program = language.joined(task, _CALL_OF_MAIN.sub("", listing(job.program)))
    proof = Proof()

    def with_tests(test: str) -> str:
        return language.with_tests(program, evolve(task, test=test), cohort, proof)

    hidden_files = task.hidden_files | {cohort.program: with_tests(task.test)}
    tested = evolve(job, task=evolve(task, hidden_files=hidden_files), program=program)
    stages = [evolve(stage, hidden=stage.hidden or language.is_compiled) for stage in cohort.stages]
    verdict = attempt(evolve(tested, by_status=True), evolve(cohort, stages=tuple(stages)))
    verdict = proof.required_of(verdict)
    if verdict.error_class is None:
        return verdict
    failure = first_failure(verdict.steps)
    if failure.hidden and (failure.case is None or _SYNTAX_ERROR.search(failure.stderr)):
        alone = with_tests(language.no_tests) if language.is_compiled else program
        untested = evolve(job, task=evolve(task, hidden_files={}), program=alone, by_status=True)
        without_tests = attempt(untested, cohort)
        if without_tests.error_class == verdict.error_class:
            return without_tests
    return verdict
