"""Whose fault a failure is. There is no I/O here: the pipeline and the health check bring evidence.

The rule: a failure is the model's if it repeats, and the toolchain still works after it.

- It repeats. A failure that something outside could have caused is checked again.
- The toolchain still works. The cohort's baseline, a program that no model wrote, ends as it did
  before the run. A green check shows as much, but a model's program never shows the opposite.

Such a failure is scored, even if the compiler crashed. It goes unmeasured only if the harness gave
the program no fair trial: confinement refused it something that it may count on, the `match`
command broke, or nothing shows that the cohort's commands fit together.

The words of a diagnostic never excuse a program. They only name the class of its failure, or send
the pipeline to look for evidence.
"""

import os
import re
import signal
import zlib
from collections.abc import Collection, Iterable

from ...events.cohort import Cohort, Stage
from ...events.types import Baseline, Step, first_failure
from ..sandbox.interface import Denial, Finished
from .interface import CheckFault, Outcome, Verdict

COMPILER_CRASH = "compiler_crash"
GREEN = "green"
MOST_ATTEMPTS = 3

_BY_A_SHELL = 128  # A shell reports the signal that ended its child as this much more.
_FROM_OUTSIDE = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT)
_FATAL = (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGILL, signal.SIGFPE)

# How runtimes report an uncaught exception. Python's `-c` is left out, as a one-line stage such
# as `json.load(...)` has no other way to reject a program.
_UNCAUGHT = (
    r'(?m)^Traceback \(most recent call last\):\n(?!  File "<string>")'
    r"|^ *\+ Exception Group Traceback \(most recent call last\):\n(?! *\| +File .<string>)"
    r"|^thread '.*' (\(\d+\) )?(panicked at|has overflowed)|^goroutine \d+ \[running\]"
    r'|^Exception in thread "|^Unhandled [Ee]xception[.:]|^Fatal error: exception '
    r"|^\s+at .*\.[cm]?js:\d+:\d+\)?$|:in [`']<main>'"
)
_INTERNAL_ERROR = r"(?m)^(\S+: )*internal compiler error"
_FAILED_ASSERTION = r"(?m)^\S*AssertionError|^assertion .*failed"
# The last is all that Ruby says of a library that it may not read.
_REFUSAL = r"Permission denied|not permitted|Read-only file|AccessDenied|EACCES|cannot load such"
# The host's temporary folders are out of sight, so their files are missing rather than denied.
_OUT_OF_SIGHT = r"/tmp/|/dev/shm/"
# A running program reaches these through its libraries, as when it looks up a host name.
_OF_THE_SYSTEM = ("etc", "var", "run", "sys", "dev")

_WORDS = ", words "
_MISSING = ", something missing"  # Release 0.1.0 wrote this where the words now stand.


def may_be_chance(finished: Finished) -> bool:
    """Whether something outside could have caused this failure.

    A command that started helpers reports the death of one as it would any error. Other failures
    are not checked again, since that would give a flaky program a second chance.
    """
    if finished.limit:
        return finished.slept
    return _is_ended_by(finished.status, _FROM_OUTSIDE) or finished.had_helpers


def end_alike(one: Verdict, other: Verdict) -> bool:
    def course(verdict: Verdict) -> list[tuple[int, str | None, bool]]:
        return [(step.status, step.limit, step.failed) for step in verdict.steps]

    return course(one) == course(other)


def is_a_crash(cohort: Cohort, stage: Stage, step: Step, written: Iterable[str]) -> bool:
    """Whether a failed stage broke down, rather than rejected the files that were `written`."""
    output = f"{step.stderr}\n{step.stdout}"
    if step.status in stage.fault_statuses and not step.limit:
        return True
    if step.hidden or not os.path.isabs(stage.command[0]):
        return False  # It may be running the model's code.
    if step.limit:
        return step.limit.endswith("memory")
    if step.status < 0 or _is_ended_by(step.status, (*_FATAL, signal.SIGKILL)):
        return True
    if cohort.crash_pattern is not None:
        return bool(cohort.crash_pattern and re.search(cohort.crash_pattern, output))
    return bool(re.search(_INTERNAL_ERROR, output)) or _raised_outside(output, written)


def is_an_interpreters_crash(cohort: Cohort, run: Step) -> bool:
    """Only its author can tell that from the crash of a program, so there is no default pattern."""
    if not (cohort.crash_pattern and os.path.isabs(cohort.run[0])):
        return False
    return bool(re.search(cohort.crash_pattern, run.stderr))


def match_broke(ruling: Step, judged: bytes) -> bool:
    """Exit 1 means wrong output, but is also how most runtimes end on an uncaught exception."""
    if ruling.limit or ruling.status not in (0, 1):
        return True
    if not ruling.status or re.search(_FAILED_ASSERTION, ruling.stderr):
        return False
    is_only_quoted = re.search(_UNCAUGHT, judged.decode(errors="replace"))
    return bool(re.search(_UNCAUGHT, ruling.stderr)) and not is_only_quoted


def speaks_of_a_refusal(step: Step) -> bool:
    """A reason to check again and watch the system calls, and no more than that."""
    return bool(re.search(f"{_REFUSAL}|{_OUT_OF_SIGHT}", step.diagnostic))


def is_the_tools_need(denial: Denial, step: Step, program: str) -> bool:
    """Whether a tool asked for this path, and not a program that was looking around."""
    path = denial.what.partition(" ")[2]
    top, _, below = path.removeprefix("/").partition("/")
    leads_there = (f"/{top}", f"{top}/", "../", "/*/")
    if not path.startswith("/") or not below or any(way in program for way in leads_there):
        return False
    if not (re.search(_REFUSAL, step.diagnostic) or os.path.basename(path) in step.diagnostic):
        return False  # It failed for another reason.
    is_only_a_tool = step.case is None and not step.hidden
    return is_only_a_tool or top not in _OF_THE_SYSTEM


def unfair_trial(
    failure: Verdict, baseline: Baseline, harmless: Collection[Denial]
) -> CheckFault | None:
    """`harmless` is what the baseline is denied too: runtimes try things that they do not need."""
    if denied := [denial for denial in failure.denied if denial not in harmless]:
        return CheckFault("confinement", refusal(denied[-1]), general=False)
    if failure.is_unbuilt and baseline.ending != GREEN:
        mend = "No stage made it. Correct the command, or add a reference to prove it right."
        return CheckFault("toolchain_fault", f"{last_words(failure)}. {mend}", general=False)
    return None


def ending(outcome: Outcome) -> str:
    """How a check ended, without anything that varies from one time or machine to the next.

    An empty program fails in a sound toolchain and a broken one, so its words count too.
    """
    if isinstance(outcome, CheckFault):
        return outcome.cause
    if outcome.error_class is None:
        return GREEN
    step = first_failure(outcome.steps)
    where = step.name if step.case is None else outcome.error_class
    words = sorted({word for word in step.diagnostic.split() if word.strip(":,.'\"").isalpha()})
    return f"{where}, status {step.status}{_WORDS}{zlib.crc32(' '.join(words).encode()):08x}"


def ends_as_before(now: str, before: str) -> bool:
    if now == "checker_fault":  # A `match` command need not cope with no output at all.
        return before.startswith((now, "output,"))
    return now == before or _without_words(now) == before.removesuffix(_MISSING)


def has_changed(first: str, second: str, before: str) -> bool:
    """Given two endings of a baseline, of which the first is new. Words must be the same twice."""
    if ends_as_before(second, before):
        return False
    return second == first or _without_words(second) != _without_words(before)


def last_words(outcome: Outcome) -> str:
    if isinstance(outcome, CheckFault):
        return outcome.detail
    step = first_failure(outcome.steps)
    return step.limit or step.diagnostic.strip()[-2000:] or _without_words(ending(outcome))


def refusal(denial: Denial) -> str:
    return f"confinement did not let it {denial.what}. {denial.mend}"


def _without_words(text: str) -> str:
    return text.partition(_WORDS)[0]


def _is_ended_by(status: int, signals: Collection[int]) -> bool:
    return -status in signals or status - _BY_A_SHELL in signals


def _raised_outside(output: str, written: Iterable[str]) -> bool:
    """Whether there is an uncaught exception, and its trace does not lead into the program."""
    if not re.search(_UNCAUGHT, output):
        return False
    names = "|".join(re.escape(os.path.basename(name)) for name in written)
    return not re.search(rf'\b({names})(:\d|", line \d)', output)
