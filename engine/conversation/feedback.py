"""From a verdict to the exact words that the model gets."""

import json
import signal

from ...events.cohort import Cohort
from ...events.plan import Settings
from ...events.task import Case, Task
from ...events.types import Step, first_failure
from ...projections.analysis.noise import without_noise, without_varying_parts
from ...projections.analysis.source_lines import lines_of
from ..checks.interface import Verdict
from ..checks.matching import matches
from .error_kinds import kind_of_error
from .stripping import stripped

_DIAGNOSTIC_LENGTH = 4000
_OUTPUT_LENGTH = 1000


def feedback(verdict: Verdict, cohort: Cohort, task: Task, settings: Settings) -> str:
    if cohort.feedback == "none":
        return "The attempt failed."
    return f"{verdict.error_class}: {_explanation(verdict, cohort, task, settings)}".rstrip()


def _explanation(verdict: Verdict, cohort: Cohort, task: Task, settings: Settings) -> str:
    if not verdict.steps:
        return "the reply holds no program"
    step = first_failure(verdict.steps)
    if verdict.error_class == "compiler_crash":
        # Its own words are about its own source, which the model cannot mend.
        return _joined(": ", "the compiler crashed on this program", step.limit)
    # Only under a driver is a stage, or the visible case, hidden.
    has_driver = any(each.hidden and not each.case for each in verdict.steps)
    if cohort.tests == "shown" and (step.hidden or step.case is not None):
        if step.case is None or (
            has_driver and not _is_safe_to_show_expected(task, cohort, settings)
        ):
            return _words_of_the_driver(step, cohort)
        tally = _tally(verdict) if settings.all_cases else None
        return _joined("\n", _whole_case(step, cohort, task), tally)
    if step.hidden:
        if has_driver:
            return _joined(": ", "failed", kind_of_error(step))
        # Even an exit status can carry a hidden input out.
        return "failed on a hidden case"
    if verdict.error_class != "output":
        return _why_it_failed(step, cohort)
    got = _quoted_output(step, task.expected_stdout)
    if settings.show_expected or _is_safe_to_show_expected(task, cohort, settings):
        return f"expected {_quoted(task.expected_stdout)}, got {got}"
    return f"wrong output, got {got}"


def _why_it_failed(step: Step, cohort: Cohort) -> str:
    if step.limit:
        return step.limit
    diagnostic = _cleaned(step.diagnostic, step, cohort)
    if step.case is None and diagnostic:
        return diagnostic
    return _joined("\n", _ending(step.status), diagnostic)


def _words_of_the_driver(step: Step, cohort: Cohort) -> str:
    """Never the expected output, which is the line that a driver prints once all is well."""
    words = _cleaned(_joined("\n", step.stdout.rstrip(), step.stderr), step, cohort)
    ending = _ending(step.status) if step.status else "the tests did not pass"
    return _joined("\n", step.limit or ending, words)


def _whole_case(step: Step, cohort: Cohort, task: Task) -> str:
    case = task.cases[step.case - 1] if step.case else Case(task.expected_stdout, task.stdin)
    given = f"for the input {_quoted(case.stdin)}" if case.stdin else None
    got = _quoted_output(step, case.expected_stdout)
    outputs = _joined(", ", given, f"expected {_quoted(case.expected_stdout)}, got {got}")
    if step.status or step.limit:
        return f"{_why_it_failed(step, cohort)}\n{outputs}"
    # What a `match` command had to say is in stderr too.
    return _joined("\n", outputs, _cleaned(step.stderr, step, cohort))


def _tally(verdict: Verdict) -> str | None:
    runs = [step for step in verdict.steps if step.case is not None]
    passed = sum(not step.failed for step in runs)
    return f"{passed} of {len(runs)} cases passed." if len(runs) > 1 else None


def _is_safe_to_show_expected(task: Task, cohort: Cohort, settings: Settings) -> bool:
    """Whether printing the visible answer would surely fail. A checker might accept it."""
    rule = cohort.match or settings.match
    if not isinstance(rule, str):
        return False
    lenient_rule = "trim" if rule == "exact" else rule
    visible = task.expected_stdout.encode()
    # Any output within the tolerance of both would pass both.
    return any(
        not matches(visible, case.expected_stdout.encode(), lenient_rule, 2 * settings.tolerance)
        for case in task.cases
    )


def _cleaned(words: str, step: Step, cohort: Cohort) -> str:
    diagnostic = without_noise(words)
    if cohort.feedback == "stripped":
        diagnostic = stripped(diagnostic, cohort, from_a_run=step.case is not None)
    diagnostic = diagnostic.strip("\n").rstrip()
    if next(lines_of(diagnostic)).is_source:
        # Beside the error class, a quoted line would no longer stand above its caret.
        return _shortened(f"\n{diagnostic}" if step.case is None else diagnostic)
    return _shortened(diagnostic.lstrip())


def _ending(status: int) -> str:
    if status >= 0:
        return f"exit status {status}"
    names = {int(member): f" ({member.name})" for member in signal.Signals}
    return f"killed by signal {-status}{names.get(-status, '')}"


def _shortened(diagnostic: str) -> str:
    """Compilers say most at the start, and tracebacks at the end."""
    if len(diagnostic) <= _DIAGNOSTIC_LENGTH:
        return diagnostic
    tail = _DIAGNOSTIC_LENGTH // 4
    return f"{diagnostic[: _DIAGNOSTIC_LENGTH - tail]}\n[...]\n{diagnostic[-tail:]}"


def _quoted_output(step: Step, expected: str) -> str:
    """An address that was printed by mistake is masked, unless the task is about such text."""
    output, start = step.stdout[: 2 * _OUTPUT_LENGTH], expected[: 2 * _OUTPUT_LENGTH]
    masked = without_varying_parts(output)
    if masked != output and "0x" not in start and without_varying_parts(start) == start:
        output = masked
    return _quoted(output)


def _quoted(output: str) -> str:
    more = " and more" if len(output) > _OUTPUT_LENGTH else ""
    return json.dumps(output[:_OUTPUT_LENGTH], ensure_ascii=False) + more


def _joined(separator: str, *parts: str | None) -> str:
    return separator.join(filter(None, parts))
