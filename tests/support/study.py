"""An experiment in a folder, and the installed command run on it as a user would."""

import csv
import json
import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import tomli_w

ROOT = Path(__file__).parents[2]
COMMAND = str(Path(sys.executable).with_name("xmodel-harness"))
SHELL = {
    "spec": "spec.md",
    "extension": "sh",
    "stages": [{"name": "syntax", "command": ["sh", "-n", "prog.sh"]}],
    "run": ["sh", "prog.sh"],
}
PYTHON = {"spec": "spec.md", "extension": "py", "run": ["python3", "prog.py"]}
C = {
    "spec": "spec.md",
    "extension": "c",
    "stages": [{"name": "build", "command": ["cc", "prog.c", "-o", "prog.bin"]}],
    "run": ["./prog.bin"],
}
OUTPUTS = ("scores.csv", "summary.md", "RUN_STATUS")


def harness(*arguments, env=None, expect=0, command=(COMMAND,), **options):
    done = subprocess.run(
        [*command, *map(str, arguments)],
        env=os.environ | (env or {}),
        capture_output=True,
        encoding="utf-8",
        timeout=240,
        **options,
    )
    assert not re.search(r'File ".*/(engine|events|projections)/', done.stderr), done.stderr
    assert done.returncode == expect, done.stdout + done.stderr
    return done


def reply(content, tokens=100, **more):
    return {"content": content, "usage": {"prompt_tokens": tokens, "completion_tokens": 0}, **more}


class Run:
    def __init__(self, folder, stderr=""):
        self.folder = Path(folder)
        self.stderr = stderr
        self.log = self.folder / "events.jsonl"

    def __fspath__(self):
        return str(self.folder)

    __str__ = __fspath__

    def text(self, name):
        return (self.folder / name).read_text(encoding="utf-8")

    @property
    def status(self):
        return self.text("RUN_STATUS")

    @property
    def rows(self):
        with (self.folder / "scores.csv").open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    def column(self, name):
        return [row[name] for row in self.rows]

    def events(self, kind=None):
        whole_lines = self.log.read_bytes().split(b"\n")[:-1]
        return [event for event in map(json.loads, whole_lines) if kind in (None, event["type"])]

    def checks(self, task=None, cohort=None):
        return [
            event
            for event in self.events("program_checked")
            if task in (None, event["conversation"][2])
            and cohort in (None, event["conversation"][1])
        ]

    def files(self):
        """Every projection, by its name."""
        paths = [*(self.folder / name for name in OUTPUTS), *self.folder.glob("per_cohort/**/*")]
        return {str(p.relative_to(self.folder)): p.read_bytes() for p in paths if p.is_file()}


class Study:
    def __init__(self, folder):
        self.folder = folder
        self.file = folder / "experiment.toml"
        self.out = folder / "runs"
        self.settings = {"tasks": "tasks", "cohorts": {"sh": dict(SHELL)}}
        self.script = {}
        self.write("spec.md", "Write a program.\n")
        (folder / "tasks").mkdir()

    def write(self, name, text, executable=False):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        if executable:
            path.chmod(0o755)
        return path

    def task(self, id, *replies, cohort=None, **keys):
        """A task that expects `ok`, with scripted replies for one cohort or all."""
        task = {"id": id, "description": f"Solve {id}.", "expected_stdout": "ok\n", **keys}
        self.write(f"tasks/{id}.task.json", json.dumps(task))
        turns = {str(n): reply(r) if isinstance(r, str) else r for n, r in enumerate(replies, 1)}
        if self.script is None:
            return
        for name in [cohort] if cohort else self.settings["cohorts"]:
            self.script.setdefault(name, {})[id] = turns

    def serve(self, url, **keys):
        """Ask this server, and no mock."""
        self.settings["models"] = {"m": {"base_url": url, "retry_waits": [0, 0, 0], **keys}}
        self.script = None

    def save(self):
        self.write("experiment.toml", tomli_w.dumps(self.settings))
        return self.file

    def arguments(self, *flags):
        mock = ["--mock", self.write("mock.json", json.dumps(self.script))] if self.script else []
        return ["run", self.save(), "--out", self.out, *mock, *flags]

    def run(self, *flags, **options):
        done = harness(*self.arguments(*flags), **options)
        return Run(done.stdout.rstrip("\n"), done.stderr)

    def refusal(self, *flags, **options):
        message = harness(*self.arguments(*flags), expect=2, **options).stderr
        assert not self.out.exists()
        return message


@contextmanager
def started(*arguments, env=None):
    """A sweep in the background, from the moment that it has printed its folder."""
    with subprocess.Popen(
        [COMMAND, *map(str, arguments)],
        env=os.environ | (env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            folder = process.stdout.readline().rstrip("\n")
            assert folder, process.stderr.read()
            yield process, Run(folder)
        finally:
            process.kill()


def wait_for(condition, patience=60):
    give_up = time.monotonic() + patience
    while not (result := condition()):
        assert time.monotonic() < give_up, "it never happened"
        time.sleep(0.01)
    return result


@contextmanager
def model_server(latency=0):
    """The benchmark's scripted server, whose tasks come from `workload`."""
    script = ROOT / "benchmarks" / "model_server.py"
    command = [sys.executable, script, "--latency", str(latency), "--lifetime", "200"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.kill()


def workload(study, url, tasks):
    for n in range(tasks):
        description = f"Print the number {n}. [green on turn {1 + n % 6}]"
        study.task(f"t{n:03}", description=description, expected_stdout=f"{n}\n")
    study.settings["token_budget"] = 10**9
    study.serve(url)
