"""What the benchmarks share: the scripted server, a workload, and timing a command."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Generator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from urllib.request import urlopen

import psutil

HERE = Path(__file__).resolve().parent
HARNESS = str(Path(sys.executable).with_name("xmodel-harness"))
Arguments = Sequence[str | int | Path]


class Timing(NamedTuple):
    """Megabytes resident at the peak: of the largest process, and of all (sampled, if it lasts)."""

    seconds: float
    largest_mb: float
    sum_mb: float
    cpu_seconds: float
    stdout: str


def timed(command: Arguments, cwd: Path, env: dict[str, str] | None = None) -> Timing:
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        started = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), cwd=cwd, env=os.environ | (env or {}), stdout=out, stderr=err
        )
        sums, done = [0], threading.Event()
        threading.Thread(target=_sample, args=(process.pid, sums, done), daemon=True).start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        done.set()
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        if process.returncode:
            sys.exit(f"{command[0]} failed with {process.returncode}:\n{err.read()[-2000:]}")
        largest = usage.ru_maxrss * 1024
        cpu = usage.ru_utime + usage.ru_stime
        return Timing(seconds, largest / 1e6, max(largest, *sums) / 1e6, cpu, out.read(10_000))


def _sample(pid: int, sums: list[int], done: threading.Event) -> None:
    """A page that several processes share is divided among them, so it counts once."""
    before: set[psutil.Process] = set()
    while not done.wait(0.5):
        with suppress(psutil.Error):
            root = psutil.Process(pid)
            now = {root, *root.children(recursive=True)}
            # Only those that last, as a child between vfork and exec has its parent's memory.
            lasting, before = now & before, now
            sums.append(sum(process.memory_full_info().pss for process in lasting))


@contextmanager
def model_server(latency: float = 0, *flags: str) -> Generator[str]:
    command = [sys.executable, HERE / "model_server.py", f"--latency={latency}", "--lifetime=3000"]
    with subprocess.Popen([*command, *flags], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().strip()
        finally:
            server.kill()


def requests_to(url: str) -> int:
    with urlopen(f"{url}/stats") as answer:
        return json.load(answer)["requests"]


def workload(folder: Path, tasks: int) -> Path:
    path = folder / f"workload-{tasks}"
    if not path.exists():
        command = [sys.executable, HERE / "make_workload.py", path, f"--tasks={tasks}"]
        subprocess.run(command, check=True)
    return path


def sweep_command(experiment: Path, url: str, concurrency: int) -> Arguments:
    """Our own, with every default but the budget."""
    flags = ["--base-url", url, "--concurrency", concurrency, "--token-budget", 10**12]
    return [HARNESS, "run", experiment / "experiment.toml", "--model", "bench", *flags]
