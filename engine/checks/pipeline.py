"""One check, inside a worker: lay the files, build once, then run every case."""

import errno
import os
import re
import signal

from attrs import evolve

from ...events.cohort import Command, Stage
from ...events.task import Case
from ...events.types import Step
from ..sandbox.interface import Finished, Sandbox, Workspace
from ..toolchains.resolved import ResolvedCohort, WorkerSetup, stamp
from .interface import CANNOT_START, CheckFault, Job, Outcome, Verdict
from .matching import matches

KEPT_OUTPUT = 64 << 10  # Bytes of each stream that go into the log.
_CANNOT_EXECUTE = 126


class NotMeasuredError(Exception):
    def __init__(self, cause: str, detail: str, *, general: bool = True) -> None:
        self.fault = CheckFault(cause, detail, general)


class Pipeline:
    def __init__(self, worker_setup: WorkerSetup, sandbox: Sandbox) -> None:
        self._setup, self._sandbox = worker_setup, sandbox
        self._home = re.compile(rf"(?<![\w.]){re.escape(worker_setup.home)}")

    def check(self, job: Job) -> Outcome:
        try:
            verdict = self._attempt(job)
            last = verdict.steps[-1]
            if last.status == -signal.SIGKILL and not last.limit:
                # We did not send this SIGKILL, but the OOM killer may have, so retry once.
                verdict = self._attempt(job)
        except NotMeasuredError as error:
            return evolve(error.fault, detail=self._without_home(error.fault.detail))
        return verdict

    def _attempt(self, job: Job) -> Verdict:
        resolved = self._setup.cohorts[job.cohort]
        with self._sandbox.workspace(resolved.access, resolved.cohort.env) as self._work:
            verdict = self._build_and_run(resolved, job)
            self._rule_out_the_machine(resolved, failed=verdict.error_class is not None)
        return verdict

    def _build_and_run(self, resolved: ResolvedCohort, job: Job) -> Verdict:
        cohort, task = resolved.cohort, job.task
        written = {cohort.program: job.program} if isinstance(job.program, str) else job.program
        self._work.lay({**cohort.files, **task.files, **written})
        steps: list[Step] = []
        hidden = False
        for stage in cohort.stages:
            if stage.hidden and not hidden:
                hidden = True
                self._work.lay({**task.hidden_files})
            finished = _run(self._work, stage.command, stage.timeout)
            steps.append(self._step(stage.name, finished, None, hidden))
            if finished.status or finished.limit:
                self._rule_out_a_crash(resolved, stage, steps[-1])
                return _failure(steps, stage.name)
        if task.hidden_files and not hidden:
            hidden = True
            self._work.lay({**task.hidden_files})
        if task.cases:
            self._work.mark()
        for number, case in enumerate((Case(task.expected_stdout, task.stdin), *task.cases)):
            if number:
                self._work.rewind()
            finished = _run(self._work, cohort.run, cohort.timeout, case.stdin)
            error_class, finished = self._judge(case, finished)
            if number and not error_class:
                finished = finished._replace(stdout=b"", stderr=b"")
            steps.append(self._step("run", finished, number, hidden or number > 0))
            if error_class:
                return _failure(steps, error_class)
        return Verdict(tuple(steps))

    def _judge(self, case: Case, finished: Finished) -> tuple[str | None, Finished]:
        """The error class. What a `match` command says of wrong output joins the run's stderr."""
        if finished.status or finished.limit:
            return "runtime", finished
        judge, expected = self._setup.judge, case.expected_stdout.encode()
        if judge is None:
            trim = self._setup.settings.match == "trim"
            return (None if matches(finished.stdout, expected, trim=trim) else "output"), finished
        with self._sandbox.workspace(judge.access, judge.cohort.env) as work:
            work.lay({"input": case.stdin, "expected": expected, "actual": finished.stdout})
            ruling = _run(work, judge.cohort.run, judge.cohort.timeout)
        self._rule_out_the_machine(judge, failed=ruling.status != 0)
        if ruling.limit or ruling.status not in (0, 1):
            ending = ruling.limit or f"status {ruling.status}"
            detail = f"the match command ended with {ending}: {self._text(ruling.stderr)[-1000:]}"
            raise NotMeasuredError("checker_fault", detail, general=False)
        if ruling.status:
            return "output", finished._replace(stderr=finished.stderr + ruling.stderr)
        return None, finished

    def _rule_out_a_crash(self, resolved: ResolvedCohort, stage: Stage, step: Step) -> None:
        """A hidden stage may be running the model's code, so a signal there is the model's."""
        is_a_tool = os.path.isabs(stage.command[0]) and not step.hidden
        crashed = step.status < 0 and not step.limit and is_a_tool
        if crashed or step.status in stage.fault_statuses:
            self._rule_out_the_machine(resolved, failed=True)
            detail = f"stage {stage.name} broke with status {step.status}: {step.stderr[-1000:]}"
            raise NotMeasuredError("toolchain_fault", detail, general=False)

    def _rule_out_the_machine(self, resolved: ResolvedCohort, *, failed: bool) -> None:
        if failed and (fault := self._work.host_fault()):
            raise NotMeasuredError(*fault)
        for path, before in resolved.stamps.items():
            if stamp(path) != before:
                detail = f"{path} changed or went missing during the sweep. Put it back."
                raise NotMeasuredError("toolchain_changed", detail)

    def _step(self, name: str, finished: Finished, case: int | None, hidden: bool) -> Step:
        stdout, stderr = self._text(finished.stdout), self._text(finished.stderr)
        stderr = self._without_home(stderr)
        stdout = self._without_home(stdout) if case is None else stdout
        ms = round(finished.seconds * 1000)
        return Step(name, finished.status, case, hidden, finished.limit, stdout, stderr, ms)

    def _without_home(self, diagnostic: str) -> str:
        return self._home.sub("~/", diagnostic)

    def _text(self, output: bytes) -> str:
        """As it is logged: of bounded size, and the same whichever worker ran it."""
        if not output:
            return ""
        output = self._work.without_own_paths(output)
        if len(output) > KEPT_OUTPUT:
            half, cut = KEPT_OUTPUT // 2, len(output) - KEPT_OUTPUT
            output = b"%s\n[%d bytes left out]\n%s" % (output[:half], cut, output[-half:])
        return output.decode(errors="replace")


def _run(work: Workspace, command: Command, timeout: float, stdin: str = "") -> Finished:
    try:
        return work.run(command, timeout, stdin)
    except OSError as error:
        detail = f"{CANNOT_START} {command[0]}: {error.strerror}"
        is_unfit = error.errno in (errno.ENOENT, errno.ENOEXEC, errno.EACCES)
        if is_unfit and not os.path.isabs(command[0]):  # What the program was built into.
            return Finished(_CANNOT_EXECUTE, b"", detail.encode(), None, 0)
        raise NotMeasuredError("toolchain_fault", detail) from error


def _failure(steps: list[Step], error_class: str) -> Verdict:
    return Verdict((*steps[:-1], evolve(steps[-1], failed=True)), error_class)
