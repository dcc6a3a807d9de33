"""One check, inside a worker: lay the files, build once, then run every case."""

import errno
import fcntl
import os
import re
import signal
from contextlib import ExitStack
from typing import TYPE_CHECKING

from attrs import evolve

from ...events.cohort import Command, Stage
from ...events.task import Case
from ...events.types import Step
from ..sandbox.access import Access
from ..sandbox.process import Finished, Runner
from ..sandbox.scratch import Scratch
from ..toolchains.resolved import ResolvedCohort, WorkerSetup, stamp
from .interface import CANNOT_START, CheckFault, Job, Outcome, Verdict
from .matching import matches

if TYPE_CHECKING:
    from ..sandbox.confinement import ConfinedThread

KEPT_OUTPUT = 64 << 10  # Bytes of each stream that go into the log.
_CACHE_LOCK = ".xmodel-lock"
_CANNOT_EXECUTE = 126


class NotMeasuredError(Exception):
    def __init__(self, cause: str, detail: str, *, general: bool = True) -> None:
        self.fault = CheckFault(cause, detail, general)


class Pipeline:
    def __init__(self, worker_setup: WorkerSetup, folder: str) -> None:
        self._setup = worker_setup
        self._runner = Runner(worker_setup.settings.limits)
        self._work = Scratch(os.path.join(folder, "work"))
        self._match_folder = Scratch(os.path.join(folder, "judge"))
        self._threads: dict[tuple[int, str, bool], ConfinedThread] = {}
        self._trusted = False
        self._home = re.compile(rf"(?<![\w.]){re.escape(worker_setup.home)}")

    def protections(self) -> tuple[str, ...]:
        """Confine each toolchain now, so that a failure to do so shows before any check."""
        if not self._setup.confined:
            return ()
        threads = [self._thread(resolved, self._work) for resolved in self._setup.cohorts.values()]
        return (*threads[0].protections, "clean environment", "resource limits")

    def check(self, job: Job) -> Outcome:
        resolved = self._setup.cohorts[job.cohort]
        self._trusted = job.trusted
        with ExitStack() as locks:
            # A build tool would take another check's output for this one's, and say it is fresh.
            for cache in resolved.access.writable:
                lock = locks.enter_context(open(os.path.join(cache, _CACHE_LOCK), "a"))
                fcntl.flock(lock, fcntl.LOCK_EX)
            return self._outcome(resolved, job)

    def _outcome(self, resolved: ResolvedCohort, job: Job) -> Outcome:
        try:
            verdict = self._build_and_run(resolved, job)
            last = verdict.steps[-1]
            if last.status == -signal.SIGKILL and not last.limit:
                # We did not send this SIGKILL, but the OOM killer may have, so retry once.
                self._work.empty()
                verdict = self._build_and_run(resolved, job)
            self._rule_out_the_machine(resolved, failed=verdict.error_class is not None)
        except NotMeasuredError as error:
            return evolve(error.fault, detail=self._without_home(error.fault.detail))
        finally:
            self._work.empty()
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
            finished = self._run(resolved, self._work, stage.command, stage.timeout, builds=True)
            steps.append(self._step(stage.name, finished, None, hidden))
            if finished.status or finished.limit:
                self._rule_out_a_crash(resolved, stage, steps[-1])
                return _failure(steps, stage.name)
        if task.hidden_files and not hidden:
            hidden = True
            self._work.lay({**task.hidden_files})
        given = (*written, *cohort.files, *task.files, *task.hidden_files)
        as_built = self._work.snapshot(given) if task.cases else None
        for number, case in enumerate((Case(task.expected_stdout, task.stdin), *task.cases)):
            if as_built and number:
                self._work.restore(as_built)
            finished = self._run(resolved, self._work, cohort.run, cohort.timeout, case.stdin)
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
        try:
            self._match_folder.lay(
                {"input": case.stdin, "expected": expected, "actual": finished.stdout}
            )
            ruling = self._run(judge, self._match_folder, judge.cohort.run, judge.cohort.timeout)
        finally:
            self._match_folder.empty()
        self._rule_out_the_machine(judge, failed=ruling.status != 0)
        if ruling.limit or ruling.status not in (0, 1):
            ending = ruling.limit or f"status {ruling.status}"
            detail = f"the match command ended with {ending}: {self._text(ruling.stderr)[-1000:]}"
            raise NotMeasuredError("checker_fault", detail, general=False)
        if ruling.status:
            return "output", finished._replace(stderr=finished.stderr + ruling.stderr)
        return None, finished

    def _run(
        self,
        resolved: ResolvedCohort,
        scratch: Scratch,
        command: Command,
        timeout: float,
        stdin: str = "",
        *,
        builds: bool = False,
    ) -> Finished:
        os.chdir(scratch.path)
        env = {"HOME": scratch.path, "TMPDIR": scratch.path, **resolved.cohort.env}
        confined = self._setup.confined and not self._trusted
        thread = self._thread(resolved, scratch, builds=builds) if confined else None
        try:
            return self._runner.run(command, env, stdin.encode(), timeout, thread)
        except OSError as error:
            detail = f"{CANNOT_START} {command[0]}: {error.strerror}"
            if error.errno == errno.EACCES and not scratch.allows_programs():
                detail += ". The temporary folder is mounted noexec; set TMPDIR to another."
                raise NotMeasuredError("toolchain_fault", detail) from error
            is_unfit = error.errno in (errno.ENOENT, errno.ENOEXEC, errno.EACCES)
            if is_unfit and not os.path.isabs(command[0]):  # What the program was built into.
                return Finished(_CANNOT_EXECUTE, b"", detail.encode(), None, 0)
            raise NotMeasuredError("toolchain_fault", detail) from error

    def _thread(
        self, resolved: ResolvedCohort, scratch: Scratch, *, builds: bool = False
    ) -> "ConfinedThread":
        writes = builds and bool(resolved.access.writable)
        key = (id(resolved), scratch.path, writes)
        if key not in self._threads:
            access = resolved.access if writes else evolve(resolved.access, writable=())
            self._threads[key] = self._confined(access, scratch)
        return self._threads[key]

    def _confined(self, access: Access, scratch: Scratch) -> "ConfinedThread":
        from ..sandbox.confinement import ConfinedThread  # Linux alone has its libraries.

        thread = ConfinedThread(access, scratch.path)
        for path in self._setup.probes:
            if thread.can_read(path):
                raise RuntimeError(f"a confined program could read {path}")
        return thread

    def _rule_out_a_crash(self, resolved: ResolvedCohort, stage: Stage, step: Step) -> None:
        """A hidden stage may be running the model's code, so a signal there is the model's."""
        is_a_tool = os.path.isabs(stage.command[0]) and not step.hidden
        crashed = step.status < 0 and not step.limit and is_a_tool
        if crashed or step.status in stage.fault_statuses:
            self._rule_out_the_machine(resolved, failed=True)
            detail = f"stage {stage.name} broke with status {step.status}: {step.stderr[-1000:]}"
            raise NotMeasuredError("toolchain_fault", detail, general=False)

    def _rule_out_the_machine(self, resolved: ResolvedCohort, *, failed: bool) -> None:
        if failed and self._work.is_disk_full():
            folder = os.path.dirname(os.path.dirname(self._work.path))
            raise NotMeasuredError("disk_full", f"{folder} is full. Free it, or set TMPDIR.")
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
        scratch = os.fsencode(self._work.path)
        output = output.replace(scratch + b"/", b"").replace(scratch, b".")
        output = output.replace(os.path.dirname(scratch), b"..")
        if len(output) > KEPT_OUTPUT:
            half, cut = KEPT_OUTPUT // 2, len(output) - KEPT_OUTPUT
            output = b"%s\n[%d bytes left out]\n%s" % (output[:half], cut, output[-half:])
        return output.decode(errors="replace")


def _failure(steps: list[Step], error_class: str) -> Verdict:
    return Verdict((*steps[:-1], evolve(steps[-1], failed=True)), error_class)
