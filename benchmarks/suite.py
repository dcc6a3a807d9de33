"""Time the bundled suite with real compilers and failing turns: `suite.py [OTHER_HARNESS]`.

Each of its 120 conversations is scripted: a program cut in half, then the reference of another
task, and then its own. Name another release's command to get the ratio, each on its own suite.
"""

import json
import sys
import tempfile
from pathlib import Path

from measure import HARNESS, timed

EXTENSIONS = {"json": "ail.json", "ailx": "ailx", "python": "py", "c": "c"}


def write_mock(suite: Path) -> None:
    mock: dict[str, dict[str, object]] = {}
    for cohort, extension in EXTENSIONS.items():
        paths = sorted(suite.glob(f"tasks/*.reference.{extension}"))
        texts = [path.read_text() for path in paths]
        for number, path in enumerate(paths):
            own = texts[number]
            replies = (own[: len(own) // 2] + "(", texts[number - 1], own)
            turns = {str(turn): {"content": text} for turn, text in enumerate(replies, 1)}
            mock.setdefault(cohort, {})[path.name.partition(".")[0]] = turns
    (suite / "mock.json").write_text(json.dumps(mock))


def seconds(harness: str) -> float:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        timed([harness, "init", "suite", "--from", "suite"], folder)
        write_mock(folder / "suite")
        done = timed([harness, "run", "suite", "--mock", "suite/mock.json"], folder)
        scores = (folder / done.stdout.strip() / "scores.csv").read_text()
    assert scores.count(",false,3,") == 120, "not every conversation was green on its third turn"
    return done.seconds


if __name__ == "__main__":
    harnesses = [HARNESS, *sys.argv[1:]]
    ours, *others = map(seconds, harnesses)
    print(f"360 turns and 120 references: {ours:.1f} s")
    for harness, theirs in zip(harnesses[1:], others, strict=True):
        print(f"{theirs / ours:.2f}x {harness}, which takes {theirs:.1f} s")
