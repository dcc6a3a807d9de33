"""For each preset, the time of a check against the same commands by hand with a warm cache.

    python benchmarks/presets.py [LANGUAGE...] [--repeats 9]

The two take turns, each time with a program that no cache has seen. Times are medians.
"""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
import time
import tomllib
from pathlib import Path
from statistics import median

import psutil
from xmodel_harness.engine.checks.checkers import open_checker
from xmodel_harness.engine.checks.interface import Job, Verdict
from xmodel_harness.engine.inputs.experiment import load_experiment
from xmodel_harness.engine.runs.preflight import require_health
from xmodel_harness.engine.toolchains.discovery import find
from xmodel_harness.engine.toolchains.presets import load_preset, preset_names
from xmodel_harness.events.cohort import Cohort

PROGRAMS = Path(__file__).parents[1] / "tests/engine/toolchains/programs.toml"
TASK = {"id": "sum", "description": "Add.", "stdin": "3 4\n", "expected_stdout": "7\n"}


class ByHand:
    """With no confinement, and past any version manager's shim, which would flatter a check."""

    def __init__(self, cohort: Cohort, folder: Path) -> None:
        self._cohort, self._folder = cohort, folder / "by-hand"
        cache = str(folder / "cache")
        own = {name: value.replace("{cache}", cache) for name, value in cohort.env.items()}
        self._env = os.environ | own
        commands = (*(stage.command for stage in cohort.stages), cohort.run)
        self._commands = [
            [tool if "/" in tool else find(tool, self._env, folder), *rest]
            for tool, *rest in commands
        ]

    def check(self, program: str) -> None:
        self._folder.mkdir()
        for name, text in {**self._cohort.files, self._cohort.program: program}.items():
            (self._folder / name).write_text(text)
        for command in self._commands:
            done = subprocess.run(
                command,
                cwd=self._folder,
                env=self._env,
                input=TASK["stdin"].encode(),
                capture_output=True,
                check=True,
            )
        assert done.stdout.decode() == TASK["expected_stdout"]
        shutil.rmtree(self._folder)


def cpu_seconds() -> float:
    """Of this process and all below it, living or ended."""
    us = psutil.Process()
    return sum(sum(each.cpu_times()[:4]) for each in (us, *us.children(recursive=True)))


def measure(language: str, program: str, repeats: int, folder: Path) -> str:
    (folder / "tasks.jsonl").write_text(json.dumps(TASK))
    experiment = folder / "experiment.toml"
    experiment.write_text(f'tasks = "tasks.jsonl"\n[cohorts.it]\nlanguage = "{language}"\n')
    plan = load_experiment(experiment, {}).plan
    with open_checker(plan, [], {}) as checker:
        require_health(plan, {}, checker)

        def confined(text: str) -> None:
            outcome = checker.submit(Job("it", plan.tasks["sum"], text)).result()
            assert isinstance(outcome, Verdict) and not outcome.error_class, outcome

        ways = (ByHand(plan.cohorts["it"], folder).check, confined)
        seconds: list[list[float]] = [[], []]
        cpu = [0.0, 0.0]
        for check in ways:
            check(program)
        for repeat in range(1, repeats + 1):
            for way, check in enumerate(ways):
                cpu_before, started = cpu_seconds(), time.perf_counter()
                check(program + "\n" * repeat)
                seconds[way].append(time.perf_counter() - started)
                cpu[way] += cpu_seconds() - cpu_before
    hand, ours = map(median, seconds)
    ratios = f"{ours / hand:.2f} | {cpu[1] / cpu[0]:.2f}"
    return f"| {language} | {1000 * hand:.0f} | {1000 * ours:.0f} | {ratios} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("languages", nargs="*", default=preset_names())
    parser.add_argument("--repeats", type=int, default=9)
    options = parser.parse_args()
    programs = tomllib.loads(PROGRAMS.read_text())
    print("| Language | By hand, ms | A check, ms | Ratio | Ratio of CPU time |")
    print("|---|---|---|---|---|")
    for language in options.languages:
        if not all(map(shutil.which, load_preset(language).tools)):
            print(f"| {language} | not installed | | | |")
            continue
        with tempfile.TemporaryDirectory() as folder:
            program = programs[language]["right"][0]
            print(measure(language, program, options.repeats, Path(folder)), flush=True)


if __name__ == "__main__":
    main()
