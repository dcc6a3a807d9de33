"""Time each feature on a study and on one ten times as large: `features.py [TASKS]`.

Each is timed as a command and, where it has one, as a call of the API in a new process. The study
is money.py's, imported from a list of cases. Its fake server shares the machine.
"""

import json
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from measure import HARNESS, Timing, timed
from money import CHANCES, BillingProvider, reply

USUAL_TASKS = 200
SECTIONS = 3
# What is timed: the arguments of the command, and the call. RUN and OTHER are finished runs.
FEATURES = (
    ("verify study", ""),
    ("run study --dry-run", ""),
    ("run study", "run('study')"),
    ("run study --no-artifacts", "run('study', artifacts=False)"),
    ("run study --stop-early", "run('study', stop_early=True)"),
    ("run study --set batch=true", "run('study', model_settings={'batch': True})"),
    ("run study --ablate clear --max-turns 1", "run('study', ablate='clear', max_turns=1)"),
    ("run study --reuse RUN", "run('study', reuse=['RUN'])"),
    (
        "run study --cohort clear --replies m=replies.jsonl",
        "run('study', cohorts=['clear'], replies={'m': 'replies.jsonl'})",
    ),
    ("resume RUN", "resume('RUN')"),
    ("recheck RUN", "recheck('RUN')"),
    ("harvest RUN --out failures.jsonl", ""),
    ("replay RUN", "scores('RUN')"),
    ("replay RUN --artifacts --out replayed", ""),
    ("status RUN", ""),
    ("compare RUN", "compare('RUN')"),
    ("compare RUN OTHER", "compare('RUN', 'OTHER')"),
    ("table RUN --methods", "standings('RUN')"),
    ("diagnostics RUN", "diagnostics('RUN')"),
    ("export RUN --by turn", "conversations('RUN')"),
    ("report RUN", "report('RUN')"),
    ("report RUN --charts charts", "charts('RUN', 'charts')"),
    ("report RUN OTHER", "before_after('RUN', 'OTHER')"),
)
IMPORT = (
    "import cases.jsonl --language bash --out study",
    "import_benchmark(['cases.jsonl'], 'by-api', languages=['bash'])",
)
CALL = """import collections.abc
from xmodel_harness.engine import api
if isinstance(result := api.{}, collections.abc.Iterator):
    collections.deque(result, maxlen=0)
"""
Timings = tuple[Timing, Timing | None]


def write_sources(folder: Path, tasks: int) -> None:
    cases = [{"input": f"{n}\n", "output": "ok\n"} for n in range(3)]
    rows = {
        "cases.jsonl": (
            {"id": f"t{n}", "question": f"Task {n}.", "test_cases": cases, "solution": "echo ok"}
            for n in range(tasks)
        ),
        "replies.jsonl": (
            {"task_id": f"t{n}", "completion": f"echo {word} # {n}"}
            for n in range(tasks)
            for word in ("ok", "no")
        ),
    }
    for name, lines in rows.items():
        (folder / name).write_text("\n".join(map(json.dumps, lines)))


def write_experiment(study: Path, url: str) -> None:
    lines = ['tasks = "tasks.jsonl"', "max_turns = 3", "token_budget = 1_000_000_000"]
    lines += ["[models.scripted]", 'api = "messages"', f'base_url = "{url}"']
    for name in CHANCES:
        sections = "".join(f"\n## Part {n}\n\nRule {n}.\n" for n in range(SECTIONS))
        (study / f"{name}.md").write_text(f"{name} shell\n{sections}")
        lines += [f"[cohorts.{name}]", 'language = "bash"', f'spec = "{name}.md"']
    (study / "experiment.toml").write_text("\n".join(lines))


def both_ways(folder: Path, command: str, call: str) -> Timings:
    by_command = timed([HARNESS, *shlex.split(command)], folder)
    return by_command, timed([sys.executable, "-c", CALL.format(call)], folder) if call else None


def timings(tasks: int) -> Iterator[Timings]:
    with tempfile.TemporaryDirectory() as name, BillingProvider(reply) as server:
        write_sources(folder := Path(name), tasks)
        yield both_ways(folder, *IMPORT)
        write_experiment(folder / "study", server.url)
        for run in ("RUN", "OTHER"):
            made = timed([HARNESS, "run", "study"], folder).stdout.strip()
            shutil.move(folder / made, folder / run)
        for feature in FEATURES:
            yield both_ways(folder, *feature)


def growth(usual: Timing | None, large: Timing | None) -> str:
    if not (usual and large):
        return ""
    return f"{usual.seconds:6.2f} s {large.seconds:6.2f} s {large.seconds / usual.seconds:4.1f}x"


def main() -> None:
    tasks = int(sys.argv[1]) if sys.argv[1:] else USUAL_TASKS
    print(f"At {tasks:,} and {10 * tasks:,} tasks, as a command and through the API:")
    usual = list(timings(tasks))
    for (command, _), few, many in zip(
        (IMPORT, *FEATURES), usual, timings(10 * tasks), strict=True
    ):
        print(f"  {command:52}", *map(growth, few, many), sep="   ", flush=True)


if __name__ == "__main__":
    main()
