"""One attempt at a check, in a fresh workspace: lay the files, build once, then run the cases."""

import errno
import os
import re
from collections.abc import Collection, Iterator
from functools import partial

from ...events.cohort import Cohort, Command
from ...events.task import Case
from ...events.types import Step
from ..sandbox.interface import CANNOT_EXECUTE, Denial, Finished, Sandbox, Workspace
from ..toolchains.resolved import ResolvedCohort, WorkerSetup, stamp
from . import blame
from .interface import CheckFault, Job, Verdict
from .matching import matches

KEPT_OUTPUT = 64 << 10  # Bytes of each stream that go into the log.
# Why a file may not start, where the fault lies in the file or in its `#!` line.
_UNFIT = ("ENOENT", "ENOEXEC", "EACCES", "ENOTDIR", "EISDIR", "ELOOP", "ELIBBAD", "ENAMETOOLONG")
_HEADERS = (".h", ".hpp")
# Their interpreters open a script for the last time before they run it. `go run`, say, does not.
_SCRIPTS = (".py", ".js", ".cjs", ".mjs", ".rb", ".sh", ".bash", ".lua", ".pl", ".php")
_SHELL_WORD = re.compile(r"""[^\s;&|<>()'"]+""")


class NotMeasuredError(Exception):
    def __init__(self, fault: CheckFault) -> None:
        self.fault = fault


class Attempt:
    """Making one carries it out. Raises NotMeasuredError if there can be no verdict.

    `denied` is what confinement refused to any of its commands.
    """

    def __init__(self, setup: WorkerSetup, sandbox: Sandbox, job: Job, cohort: Cohort) -> None:
        self._setup, self._sandbox, self._job, self._cohort = setup, sandbox, job, cohort
        self._resolved = setup.cohorts[job.cohort]
        program, task = job.program, job.task
        self._written = {cohort.program: program} if isinstance(program, str) else program
        self._cases = (Case(task.expected_stdout, task.stdin), *task.cases)
        self._steps: list[Step] = []
        self._error_class: str | None = None
        self._is_hidden = self._is_unbuilt = self.may_be_chance = False
        self.denied: list[Denial] = []
        with sandbox.workspace(
            self._resolved.access, cohort.env, warms=job.warms, watched=job.watched
        ) as self._work:
            if job.tries_match:
                self._try_the_match()
            else:
                self._build_and_run()
            self._rule_out_the_machine(self._resolved, failed=self._error_class is not None)
        self.verdict = Verdict(tuple(self._steps), self._error_class, is_unbuilt=self._is_unbuilt)

    def _build_and_run(self) -> None:
        self._work.lay({**self._cohort.files, **self._job.task.files, **self._written})
        self._build()
        if self._error_class or self._job.stages is not None:
            return
        if self._is_hidden:
            self._work.remove(self._needed_only_by_stages())
        elif self._job.task.hidden_files:
            self._lay_hidden_files()
        self._run_cases()

    def _build(self) -> None:
        for stage in self._cohort.stages[: self._job.stages]:
            if stage.hidden and not self._is_hidden:
                self._lay_hidden_files()
            finished = self._run(self._work, stage.command, stage.timeout)
            step = self._step(stage.name, finished, None)
            if not step.failed:
                self._steps.append(step)
                continue
            has_crashed = blame.is_a_crash(self._cohort, stage, step, self._written)
            self._fail(step, blame.COMPILER_CRASH if has_crashed else stage.name)
            self.may_be_chance = has_crashed or blame.may_be_chance(finished)
            return

    def _run_cases(self) -> None:
        drivers = self._interpreted_drivers()
        if len(self._cases) > 1 or drivers:
            self._work.mark()
        for number, case in enumerate(self._cases):
            if number:
                self._work.rewind()
            finished = self._run_case(case, drivers)
            if finished.status or finished.limit:
                step = self._step("run", finished, number)
                has_crashed = blame.is_an_interpreters_crash(self._cohort, step)
                self._fail(step, blame.COMPILER_CRASH if has_crashed else "runtime")
                self.may_be_chance |= blame.may_be_chance(finished)
            else:
                self._judge(number, case, finished)
            if self._error_class and not self._setup.settings.all_cases:
                return

    def _run_case(self, case: Case, drivers: Collection[str]) -> Finished:
        run = partial(self._run, self._work, self._cohort.run, self._cohort.timeout, case.stdin)
        finished = run(drivers)
        if drivers and self._cohort.tests == "shown" and finished.status and not finished.limit:
            self._work.rewind()
            with_source = run()  # A traceback quotes the failed test only if its file is there.
            if with_source.status == finished.status:
                return finished._replace(stderr=with_source.stderr)
        return finished

    def _interpreted_drivers(self) -> set[str]:
        """Hidden scripts that `run` names. They hold the output that passes, unless none does."""
        hidden_files = self._job.task.hidden_files
        if not hidden_files or self._job.by_status or not any(self._written.values()):
            return set()
        run = self._cohort.run
        named = _paths(run, tuple(_SHELL_WORD.findall(" ".join(run))))
        return {name for name in named & _paths(tuple(hidden_files)) if name.endswith(_SCRIPTS)}

    def _try_the_match(self) -> None:
        for number, case in enumerate(self._cases):
            self._judge(number, case, Finished(0, case.expected_stdout.encode(), b"", None, 0))
            if self._error_class:
                return

    def _judge(self, number: int, case: Case, finished: Finished) -> None:
        """What a `match` command says of wrong output joins the run's stderr."""
        settings, judge = self._setup.settings, self._resolved.judge
        rule = self._cohort.match or settings.match
        if self._job.by_status:
            is_right = True
        elif isinstance(rule, str):
            expected = case.expected_stdout.encode()
            is_right = matches(finished.stdout, expected, rule, settings.tolerance)
        else:
            assert judge
            ruling = self._ruling(judge, case, finished.stdout)
            is_right = not ruling.status
            if not is_right:
                finished = finished._replace(stderr=finished.stderr + ruling.stderr)
        if not is_right:
            self._fail(self._step("run", finished, number, is_right=False), "output")
        elif number:
            self._steps.append(self._step("run", finished._replace(stdout=b"", stderr=b""), number))
        else:
            self._steps.append(self._step("run", finished, number))

    def _ruling(self, judge: ResolvedCohort, case: Case, actual: bytes) -> Finished:
        ruling = self._ask(judge, case, actual)
        if blame.match_broke(self._step("match", ruling, None), actual):
            ruling = self._ask(judge, case, actual)  # It may have been killed from outside.
        step = self._step("match", ruling, None)
        if blame.match_broke(step, actual):
            ending = step.limit or f"status {step.status}"
            detail = f"the match command broke, with {ending}.\n{step.stderr[-1000:]}".strip()
            raise self._not_measured("checker_fault", detail, general=False)
        return ruling

    def _ask(self, judge: ResolvedCohort, case: Case, actual: bytes) -> Finished:
        command = tuple(word.replace("{task}", self._job.task.id) for word in judge.cohort.run)
        with self._sandbox.workspace(
            judge.access, judge.cohort.env, watched=self._job.watched
        ) as work:
            work.lay({"input": case.stdin, "expected": case.expected_stdout, "actual": actual})
            ruling = self._run(work, command, judge.cohort.timeout)
        self._rule_out_the_machine(judge, failed=ruling.status != 0)
        return ruling

    def _lay_hidden_files(self) -> None:
        self._is_hidden = True
        self._work.lay(self._job.task.hidden_files)

    def _needed_only_by_stages(self) -> Iterator[str]:
        """Hidden sources that have been compiled. Data stays, and so does an interpreted driver."""
        cohort, task = self._cohort, self._job.task
        given = {*cohort.files, *task.files, *task.hidden_files, *self._written}
        for_stages = _paths(*(stage.command for stage in cohort.stages if stage.hidden))
        for_the_run = _paths(cohort.run)
        named = {*for_stages, *for_the_run, *(f"{word}.class" for word in for_the_run)}
        named -= {os.curdir, *given, *(name.partition("/")[0] for name in given)}
        if not any(map(self._work.has, named)):
            return
        sources = (*_HEADERS, os.path.splitext(cohort.program)[1])
        for name in _paths(tuple(task.hidden_files)) - for_the_run:
            if name in for_stages or os.path.splitext(name)[1] in sources:
                yield name

    def _run(
        self,
        work: Workspace,
        command: Command,
        timeout: float,
        stdin: str = "",
        drivers: Collection[str] = (),
    ) -> Finished:
        try:
            finished = work.run(command, timeout, stdin, drivers)
        except OSError as error:
            detail = f"cannot start {command[0]}: {error.strerror}"
            is_unfit = errno.errorcode.get(error.errno or 0) in _UNFIT
            if not is_unfit or os.path.isabs(command[0]):
                raise self._not_measured("toolchain_fault", detail) from error
            self._is_unbuilt = not work.has(command[0])
            return Finished(CANNOT_EXECUTE, b"", detail.encode(), None, 0, had_helpers=False)
        self.denied += finished.denied
        return finished

    def _fail(self, step: Step, error_class: str) -> None:
        self._steps.append(step)
        self._error_class = self._error_class or error_class

    def _rule_out_the_machine(self, resolved: ResolvedCohort, *, failed: bool) -> None:
        if failed and (fault := self._work.host_fault()):
            raise self._not_measured(*fault)
        for path, before in resolved.stamps.items():
            if stamp(path) != before:
                detail = f"{path} changed or went missing during the sweep. Put it back."
                raise self._not_measured("toolchain_changed", detail)

    def _not_measured(self, cause: str, detail: str, *, general: bool = True) -> NotMeasuredError:
        fault = CheckFault(cause, self._setup.without_home(detail), general, tuple(self.denied))
        return NotMeasuredError(fault)

    def _step(
        self, name: str, finished: Finished, case: int | None, *, is_right: bool = True
    ) -> Step:
        stdout, stderr = self._text(finished.stdout), self._text(finished.stderr)
        stderr = self._setup.without_home(stderr)
        stdout = self._setup.without_home(stdout) if case is None else stdout
        hidden, ms = self._is_hidden or bool(case), round(finished.seconds * 1000)
        failed = bool(finished.status or finished.limit) or not is_right
        return Step(name, finished.status, case, hidden, finished.limit, stdout, stderr, ms, failed)

    def _text(self, output: bytes) -> str:
        """As it is logged: of bounded size, and the same whichever worker ran it."""
        if not output:
            return ""
        output = self._work.without_own_paths(output)
        if len(output) > KEPT_OUTPUT:
            half, cut = KEPT_OUTPUT // 2, len(output) - KEPT_OUTPUT
            output = b"%s\n[%d bytes left out]\n%s" % (output[:half], cut, output[-half:])
        return output.decode(errors="replace")


def _paths(*commands: Command) -> set[str]:
    """The words of these commands that could name something in the workspace."""
    words = (os.path.normpath(word) for command in commands for word in command)
    return {word for word in words if not word.startswith(("/", os.pardir))}
