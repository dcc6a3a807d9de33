"""The CPU time that choosing a program takes on replies made of repeated fragments.

    python benchmarks/hostile_replies.py [--mib 16] [--mixtures 200]

Every fragment, and random mixtures of them, is tried at a small size. The slowest are then timed
at a quarter of the full size and at the full size, where linear time gives a ratio of at most 4.
"""

import argparse
import random
import time

from attrs import evolve
from xmodel_harness.engine.conversation.submission import choose
from xmodel_harness.events.cohort import Cohort
from xmodel_harness.events.dialogue import Turn
from xmodel_harness.events.plan import Key, Plan, Settings
from xmodel_harness.events.task import Task
from xmodel_harness.events.types import ReplyReceived

F = "```"
FRAGMENTS = (
    *(F, f"{F}\n", f"{F}py\n", f"> {F}\nb", f": {F}", "~~~\n", "`", " ", "\n", "\t", "\r\n", ">"),
    *("a", "a ", "f(", "(f ", "def f(x):\n", "x = 1\n", "- ", "1", ":", ".", "\\", '"', "'", ' "'),
    *('"""', " /*", "<<EOF\n", "// a.py\n", "# ", "a.py\n", "<", "[", "<|", "<think>", "é"),
    *("</think>", '"</think>', "\n<answer>\n", "</s>\n", "final ", "-", "a,", "*"),
    *('"""\n</think>\n"""\n', f'"""\n{F}\n"""\n', f"{F}py\n{'f(a) ' * 3000}\n{F}\n"),
    *(" ...", "{", "end", f"{F}a{F}\n", f"{F}md\n", "x</s>", f"{'x</s>' * 5000}\n{F}\n{F}\n"),
    *("<pre>", "<code>", "A b:\n\n    f(1)\n\n", " <<a <<b <<c <<d\n</think>\n", " `\n"),
    *(f"{prose * 300}\n{F}py\nx\n{F}\n" for prose in (", ", "never ", "a.py (")),
)
OPENINGS = ("", F, f"{F}py\n", f"  {F}py\n", f'{F}py\nx = """\n', f"{F}py\nx\n{F}\n{F}py\n")
CLOSING = f"\n{F}\nFixed:\n{F}py\nprint(1)\n{F}\n"
TASK = Task("t", "", "", entry_point="f")
PLANS = [
    Plan(Settings(), {}, {"c": Cohort("", "py", ("python3",))}, {"t": task})
    for task in (TASK, evolve(TASK, solution_files=("a.py", "b.py")))
]


def seconds(opening: str, fragment: str, size: int) -> float:
    """The slower of a task of one file and a task of several."""
    content = opening + fragment * (size // len(fragment)) + CLOSING
    turn = Turn(ReplyReceived(Key("m", "c", "t", 1), 1, "model", content))
    times: list[float] = []
    for plan in PLANS:
        start = time.process_time()
        choose(plan, [turn])
        times.append(time.process_time() - start)
    return max(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mib", type=float, default=16)
    parser.add_argument("--mixtures", type=int, default=200)
    options = parser.parse_args()
    size, chance = int(options.mib * 2**20), random.Random(0)
    fragments = [*FRAGMENTS]
    for _ in range(options.mixtures):
        parts = chance.choices(FRAGMENTS, k=chance.randint(2, 4))
        fragments.append("".join(part * chance.choice((1, 1, 1, 300)) for part in parts))
    replies = [(chance.choice(OPENINGS), fragment) for fragment in fragments]
    replies += [(opening, fragment) for opening in OPENINGS for fragment in FRAGMENTS]
    replies.sort(key=lambda reply: -seconds(*reply, size // 128))
    for opening, fragment in replies[:8]:
        quarter, whole = (seconds(opening, fragment, part) for part in (size // 4, size))
        print(f"{whole:6.2f} s, ratio {whole / quarter:.1f}: {opening!r} + {fragment[:40]!r} ...")


if __name__ == "__main__":
    main()
