"""Kill sweeps at random moments and resume them: `kills.py [KILLS]`.

Each must end with the scores of an unbroken run, and never ask again for a recorded reply.
"""

import json
import random
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path
from urllib.request import urlopen

from measure import HARNESS, model_server, sweep_command, timed, workload

TASKS, LATENCY, CONCURRENCY = 300, 0.05, 32
LONGEST_LIFE = 2.0  # seconds: well past start-up, so that most kills interrupt work


def whole_lines(run: Path) -> bytes:
    return (run / "events.jsonl").read_bytes().rpartition(b"\n")[0]


def asked(url: str) -> Counter[tuple[str, int]]:
    """How often the server has been asked for each task and turn."""
    with urlopen(f"{url}/asked") as answer:
        return Counter(
            {(f"t{n - 1000:05}", turn): count for n, turn, count in json.load(answer)["calls"]}
        )


def recorded(log: bytes) -> list[tuple[str, int]]:
    events = map(json.loads, log.splitlines())
    return [(e["conversation"][2], e["turn"]) for e in events if e["type"] == "reply_received"]


def killed_sweep(root: Path, chance: random.Random, kills_left: int) -> tuple[Path, int, int]:
    """The finished run, the kills that it took, and the calls that were in flight at them."""
    with model_server(LATENCY) as url:
        command = sweep_command(workload(root, TASKS), url, CONCURRENCY)
        run, kills, log, counts = None, 0, b"", Counter[tuple[str, int]]()
        while True:
            quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            with subprocess.Popen(list(map(str, command)), cwd=root, text=True, **quiet) as process:
                run = run or root / process.stdout.readline().strip()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(chance.uniform(0, LONGEST_LIFE) if kills < kills_left else None)
                process.kill()
            now = asked(url)
            assert all(now[call] == counts[call] for call in recorded(log)), "asked again"
            assert whole_lines(run).startswith(log), "a record was lost"
            log, counts, command = whole_lines(run), now, [HARNESS, "resume", run]
            if process.returncode != -signal.SIGKILL:
                assert process.returncode == 0
                return run, kills, counts.total() - len(recorded(log))
            kills += 1


def main(wanted: int) -> None:
    chance = random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        with model_server() as url:
            unbroken = timed(sweep_command(workload(root, TASKS), url, CONCURRENCY), root)
        scores = (root / unbroken.stdout.strip() / "scores.csv").read_bytes()
        sweeps = kills = lost_calls = 0
        while kills < wanted:
            run, its_kills, its_lost_calls = killed_sweep(root, chance, wanted - kills)
            assert (run / "scores.csv").read_bytes() == scores, "the scores differ"
            sweeps, kills, lost_calls = sweeps + 1, kills + its_kills, lost_calls + its_lost_calls
    print(
        f"{kills} kills across {sweeps} sweeps: the scores of an unbroken run each time, and no "
        f"recorded reply asked again. {lost_calls} calls, in flight at a kill, were repeated."
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
