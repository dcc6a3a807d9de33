"""Time xmodel-harness beside Inspect AI, promptfoo and a bare loop, on one repair workload.

The peers are installed into .bench/ (promptfoo needs Node.js 24 on PATH). The timing then
runs in a network namespace with only loopback, so that no peer can call home.
"""

import argparse
import heapq
import os
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from measure import (
    HARNESS,
    HERE,
    Arguments,
    Timing,
    model_server,
    requests_to,
    sweep_command,
    timed,
    workload,
)

PEERS = HERE.parent / ".bench"
INSPECT = PEERS / "venv/bin/inspect"
PROMPTFOO = PEERS / "node_modules/.bin/promptfoo"
TOOLS = ("xmodel-harness", "Inspect AI", "promptfoo", "bare loop")
LOGS = {"xmodel-harness": "runs/*/events.jsonl", "Inspect AI": "logs/*", "promptfoo": "pf/*.db*"}
QUIET_PROMPTFOO = ("TELEMETRY", "UPDATE", "REMOTE_GENERATION", "SHARING")


class Scenario(NamedTuple):
    tasks: int
    latency: float
    concurrency: int
    repeats: int
    pieces: int = 1


SCENARIOS = {
    "start-up": Scenario(8, 0, 8, 15),
    "overhead": Scenario(1000, 0, 64, 5),
    "fan-out": Scenario(2000, 1, 500, 1),
    # 50 tokens a second for each call. The peers have no streaming loop here, so it runs alone.
    "streams": Scenario(2000, 5, 500, 1, pieces=250),
}


def install_peers() -> None:
    if not INSPECT.exists():
        subprocess.run([sys.executable, "-m", "venv", PEERS / "venv"], check=True)
        pins = ("inspect-ai==0.3.299", "openai==3.77.0")
        subprocess.run([PEERS / "venv/bin/pip", "install", "-q", *pins], check=True)
    if not PROMPTFOO.exists():
        npm = ("npm", "install", "--ignore-scripts", "--prefix", PEERS, "promptfoo@0.126.0")
        subprocess.run(npm, check=True)


def command_of(tool: str, tasks: Path, url: str, at_once: int) -> Arguments:
    if tool == "Inspect AI":
        model = ["--model", "openai-api/bench/bench", "--model-base-url", url]
        limits = [f"--max-{what}={at_once}" for what in ("connections", "samples", "subprocesses")]
        task = ["inspect_task.py", "-T", f"workload={tasks}"]
        return [INSPECT, "eval", *task, "--display=none", *model, *limits]
    if tool == "promptfoo":
        quiet = ["--no-cache", "--no-table", "--no-progress-bar"]
        return [PROMPTFOO, "eval", "-c", "promptfooconfig.mjs", "-j", at_once, *quiet]
    if tool == "bare loop":
        return [sys.executable, "floor.py", tasks, "--base-url", url, "--concurrency", at_once]
    return sweep_command(tasks, url, at_once)


def measure(tool: str, scenario: Scenario, root: Path) -> tuple[Timing, Path]:
    """One run in a fresh folder, checked to have made every call of the workload."""
    folder = Path(tempfile.mkdtemp(dir=root))
    shutil.copytree(HERE / "peers", folder, dirs_exist_ok=True)
    tasks = workload(root, scenario.tasks)
    os.sync()  # So that no run pays for flushing the files of the one before.
    with model_server(scenario.latency, f"--pieces={scenario.pieces}") as url:
        env = {"WORKLOAD": str(tasks), "BASE_URL": url}
        env |= {"PROMPTFOO_CONFIG_DIR": str(folder / "pf")}
        timing = timed(command_of(tool, tasks, url, scenario.concurrency), folder, env)
        expected = sum(1 + n % 5 for n in range(scenario.tasks))
        if (calls := requests_to(url)) != expected:
            sys.exit(f"{tool} made {calls} calls, where the workload has {expected}")
    return timing, folder


def rescore(tool: str, folder: Path) -> float:
    log = next(folder.glob(LOGS[tool]))
    inspect = [INSPECT, "score", log, "--action=overwrite", "--display=none"]
    inspect += ["--output-file", "new.eval"]
    return timed(inspect if tool == "Inspect AI" else [HARNESS, "replay", log], folder).seconds


def ideal_seconds(scenario: Scenario) -> float:
    """Of a harness that takes no time itself, and starts the tasks in a shuffled order."""
    turns = [1 + n % 5 for n in range(scenario.tasks)]
    random.Random(0).shuffle(turns)
    free_at = [0] * scenario.concurrency
    for count in turns:
        heapq.heapreplace(free_at, free_at[0] + count)
    return max(free_at) * scenario.latency


def report(name: str, tools: list[str], root: Path, repeats: int | None) -> None:
    scenario = SCENARIOS[name]._replace(repeats=repeats or SCENARIOS[name].repeats)
    print(f"\n{name}: {scenario}")
    tools = tools[:1] if scenario.pieces > 1 else tools
    runs: dict[str, list[tuple[Timing, Path]]] = {tool: [] for tool in tools}
    for _ in range(scenario.repeats):
        for tool in tools:
            runs[tool].append(measure(tool, scenario, root))
    medians: dict[str, float] = {}
    for tool, results in runs.items():
        timing, _ = sorted(results)[len(results) // 2]
        medians[tool] = timing.seconds
        line = f"  {tool:15} {timing.seconds:6.2f} s"
        line += f" ({min(results)[0].seconds:.2f} to {max(results)[0].seconds:.2f})"
        line += f", largest process {timing.largest_mb:.0f} MB, all {timing.sum_mb:.0f} MB"
        if name == "overhead" and tool in LOGS:
            size = sum(path.stat().st_size for path in results[0][1].glob(LOGS[tool]))
            line += f", log {size / 1e6:.1f} MB"
        if name == "overhead" and tool in ("xmodel-harness", "Inspect AI"):
            times = sorted(rescore(tool, folder) for _, folder in results)
            line += f", rescoring {times[len(times) // 2]:.2f} s"
        print(line, flush=True)
    if peers := [medians[tool] for tool in ("Inspect AI", "promptfoo") if tool in medians]:
        print(f"  {min(peers) / medians['xmodel-harness']:.1f}x the faster peer")
    if scenario.latency:
        ideal = ideal_seconds(scenario)
        print(f"  {medians['xmodel-harness'] / ideal:.2f}x the ideal of {ideal:g} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenario", choices=SCENARIOS, action="append")
    parser.add_argument("--repeats", type=int, help="in place of each scenario's own number")
    parser.add_argument("--no-peers", action="store_true", help="only ours and the bare loop")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if not args.no_peers and not args.isolated:
        install_peers()
        inside = ("sh", "-c", 'ip link set lo up && exec "$@"', "-", sys.executable, *sys.argv)
        os.execvp("unshare", ["unshare", "--map-root-user", "--net", *inside, "--isolated"])
    with tempfile.TemporaryDirectory() as root:
        os.environ.update({f"PROMPTFOO_DISABLE_{what}": "1" for what in QUIET_PROMPTFOO})
        os.environ.update(XDG_DATA_HOME=f"{root}/data", XDG_CACHE_HOME=f"{root}/cache")
        os.environ.update(BENCH_API_KEY="none")
        tools = [TOOLS[0], TOOLS[-1]] if args.no_peers else list(TOOLS)
        for name in args.scenario or SCENARIOS:
            report(name, tools, Path(root), args.repeats)


if __name__ == "__main__":
    main()
