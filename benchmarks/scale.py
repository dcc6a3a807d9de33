"""Time every command on small and large inputs: `scale.py [PART ...]`."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import psutil
from attrs import evolve
from measure import HARNESS, Arguments, model_server, requests_to, sweep_command, timed, workload
from xmodel_harness.engine import api
from xmodel_harness.events.writer import LogFile, LogWriter

MASTER = Path(__file__).resolve().parent.parent / "master"
READERS = (
    ("replay",),
    ("status",),
    ("show", "--task", "t00003", "--sample", "1"),
    ("export",),
    ("export", "--by", "turn"),
    ("report",),
    ("diagnostics",),
    ("table",),
)
COUNT_EVENTS = (
    "import sys; from xmodel_harness.engine import api; sum(1 for _ in api.events(sys.argv[1]))"
)


def show(label: str, command: Arguments, root: Path) -> str:
    timing = timed(command, root)
    print(f"  {label:48} {timing.seconds:7.2f} s {timing.largest_mb:5.0f} MB", flush=True)
    return timing.stdout.partition("\n")[0]


def read(run: str, root: Path) -> None:
    for name, *flags in READERS:
        show(" ".join((name, *flags[:2])), [HARNESS, name, run, *flags], root)
    show("compare, with itself", [HARNESS, "compare", run, run], root)
    show("api.events", [sys.executable, "-c", COUNT_EVENTS, run], root)


def resuming(run: Path, url: str) -> float:
    """Seconds to the first call, after a crash that left the last few conversations undone."""
    (crashed := run.with_name("crashed")).mkdir(exist_ok=True)
    log = shutil.copy(run / "events.jsonl", crashed)
    with open(log, "r+b") as file:  # Not read whole, as our peak memory would pass to children.
        file.truncate(sum(list(map(len, file))[:-500]))
        os.fsync(file)  # As a sweep keeps its log.
    before, started = requests_to(url), time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([HARNESS, "resume", crashed], **quiet) as process:
        while requests_to(url) == before and process.poll() is None:
            time.sleep(0.02)
        return time.perf_counter() - started


def sweeps(root: Path) -> None:
    for tasks in (1000, 10_000):
        with model_server() as url:
            command = sweep_command(workload(root, tasks), url, 64)
            run = show(f"run, {tasks:,} conversations", command, root)
            show("run --reuse, all free", [*command, "--reuse", run], root)
            show("run --dry-run", [*command, "--dry-run"], root)
            print(f"  {'resume, until its first call':48} {resuming(root / run, url):7.2f} s")
        read(run, root)
        show("resume, with nothing left", [HARNESS, "resume", run], root)
        show("recheck", [HARNESS, "recheck", run], root)


def scripted(root: Path, tasks: int, reply: Callable[[int], str]) -> Arguments:
    """A sweep whose every conversation takes five turns."""
    usage = {"prompt_tokens": 5000, "completion_tokens": 250}
    turns = {str(turn): {"content": reply(turn), "usage": usage} for turn in range(1, 6)}
    with (root / "mock.json").open("w") as file:
        json.dump({"sh": {f"t{n:05}": turns for n in range(tasks)}}, file)
    experiment = workload(root, tasks) / "experiment.toml"
    return [HARNESS, "run", experiment, "--mock", "mock.json", "--token-budget", 10**12]


def shapes(root: Path) -> None:
    prose = "Some thought about the task, with `code` in it.\n\n" * 1000
    program = "# a comment that pads the program out to a real length\n" * 1000
    command = scripted(root, 100, lambda turn: f"{prose}```sh\n{program}echo {turn}\n```\n")
    read(show("run, 500 fenced replies of 100 KB", command, root), root)
    with model_server(0, "--distinct") as url:  # Identical programs would share their checks.
        command = [*sweep_command(workload(root, 5), url, 64), "--samples", 600]
        read(show("run, 5 tasks with 600 samples", command, root), root)


def million(root: Path) -> None:
    """One real conversation of each task, copied across samples until the log is that long."""
    with model_server() as url:
        run = timed(sweep_command(workload(root, 1000), url, 64), root).stdout.strip()
    start, *events = api.events(root / run)
    spoken = [event for event in events if hasattr(event, "conversation")]
    for samples in (15, 143):
        folder = root / f"samples-{samples}"
        folder.mkdir()
        settings = evolve(start.plan.settings, samples=samples)
        writer = LogWriter(LogFile(folder / "events.jsonl"))
        writer.append(evolve(start, plan=evolve(start.plan, settings=settings)))
        for sample in range(1, samples + 1):
            for event in spoken:
                writer.append(
                    evolve(event, conversation=event.conversation._replace(sample=sample))
                )
        print(f"  {writer.end.seq:,} events, {writer.end.offset / 1e6:.0f} MB:")
        read(str(folder), root)


def suite(root: Path) -> None:
    """Real compilers. suite.py times a sweep of them."""
    show("demo", [HARNESS, "demo"], root)
    show("init", [HARNESS, "init", "starter"], root)
    show("verify, 120 references", [HARNESS, "verify", MASTER / "suite"], root)


def cluster(root: Path) -> None:
    """The coordinator's and the scheduler's CPU time for each check bound what they can feed."""
    address_file = root / "scheduler.json"
    flags = ["--host=127.0.0.1", f"--scheduler-file={address_file}", "--no-dashboard"]
    flags += ["--dashboard-address=127.0.0.1:0"]
    with ExitStack() as stack:

        def start(role: str, *more: str) -> psutil.Popen:
            command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *flags, *more]
            process = stack.enter_context(psutil.Popen(command, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port=0")
        start("worker", "--no-nanny", "--nthreads=2")
        time.sleep(5)
        address = json.loads(address_file.read_text())["address"]
        url = stack.enter_context(model_server())
        before = sum(scheduler.cpu_times()[:2])
        command = [*sweep_command(workload(root, 1000), url, 64), "--cluster", address]
        timing = timed(command, root)
        scheduling = sum(scheduler.cpu_times()[:2]) - before
    print(f"  3,000 checks in {timing.seconds:.1f} s, with everything on this machine")
    for who, seconds in (("coordinator", timing.cpu_seconds), ("scheduler", scheduling)):
        print(f"  {who}: {seconds / 3:.2f} ms of CPU a check, so {3000 / seconds:.0f} a second")


PARTS = {part.__name__: part for part in (sweeps, shapes, million, suite, cluster)}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        print(name)
        with tempfile.TemporaryDirectory() as folder:
            PARTS[name](Path(folder))
