"""Kill sweeps at random moments and resume them: `kills.py [KILLS]`.

The sweeps are money.py's study, streamed or batched, with or without early stopping. Each must
end with the scores of an unbroken run, and never ask again for a recorded reply or for a batch.
"""

import json
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from itertools import cycle, product
from pathlib import Path

from measure import HARNESS
from money import BillingProvider, reply, write_study

Call = tuple[str, str, int]  # The cohort, the task and the turn.
VARIANTS = [
    (f"--set=api={api}", f"--set=batch={batch}", *stopping)
    for api, batch, stopping in product(
        ("messages", "chat"), ("false", "true"), ((), ("--stop-early",))
    )
]
QUIET = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
MOST_BYTES_BETWEEN_KILLS = 150_000
LONGEST_DELAY = 0.1  # Seconds after that, so that kills also fall between two writes.


def whole_lines(log: Path) -> bytes:
    return log.read_bytes().rpartition(b"\n")[0]


def recorded(lines: bytes) -> list[Call]:
    events = (e for e in map(json.loads, lines.splitlines()) if e["type"] == "reply_received")
    return [(*event["conversation"][1:3], event["turn"]) for event in events]


def kill_at_random(process: subprocess.Popen[str], log: Path, chance: random.Random) -> None:
    size = log.stat().st_size + chance.randrange(MOST_BYTES_BETWEEN_KILLS)
    while process.poll() is None and log.stat().st_size <= size:
        time.sleep(0.002)
    time.sleep(chance.uniform(0, LONGEST_DELAY))
    process.kill()


def sweep(
    study: Path, flags: tuple[str, ...], chance: random.Random, most_kills: int
) -> tuple[bytes, int, int]:
    """Its scores, the kills that it took, and how many calls were repeated."""
    asked = Counter[Call]()

    def counted_reply(messages: list[dict[str, str]]) -> str:
        cohort, task = messages[0]["content"].split()[0], messages[1]["content"]
        asked[cohort, task.partition("Task ")[2].partition(".")[0], len(messages) // 2] += 1
        return reply(messages)

    with BillingProvider(counted_reply, delay=0.05) as server:
        server.handle_error = lambda *_: None  # A kill may cut a request short.
        command = [HARNESS, "run", ".", "--base-url", server.url, "--set=cache=false", *flags]
        kills, lines, before = 0, b"", asked.copy()
        while True:
            with subprocess.Popen(command, cwd=study, **QUIET) as process:
                run = study / process.stdout.readline().strip()
                if kills < most_kills:
                    kill_at_random(process, run / "events.jsonl", chance)
            assert all(asked[call] == before[call] > 0 for call in recorded(lines)), "asked again"
            assert whole_lines(run / "events.jsonl").startswith(lines), "a record was lost"
            if process.returncode != -signal.SIGKILL:
                break
            kills, command = kills + 1, [HARNESS, "resume", str(run)]
            lines, before = whole_lines(run / "events.jsonl"), asked.copy()
    repeated = asked.total() - len(asked)
    assert process.returncode == 0 and not (repeated and server.batches), "a batch was repeated"
    return (run / "scores.csv").read_bytes(), kills, repeated


def main(wanted: int) -> None:
    chance, kills, repeated = random.Random(0), Counter[tuple[str, ...]](), 0
    with tempfile.TemporaryDirectory() as folder:
        write_study(study := Path(folder))
        unbroken = {flags: sweep(study, flags, chance, 0)[0] for flags in VARIANTS}
        for sweeps, flags in enumerate(cycle(VARIANTS), 1):
            scores, its_kills, its_repeats = sweep(study, flags, chance, wanted - kills.total())
            assert scores == unbroken[flags], f"the scores differ with {flags}"
            kills[flags] += its_kills
            repeated += its_repeats
            if kills.total() == wanted:
                print(f"{wanted} kills across {sweeps} sweeps:")
                break
    for flags, count in kills.items():
        print(f"{count:5} with {' '.join(flags)}")
    print(f"The scores were an unbroken run's. {repeated} calls in flight were repeated.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
