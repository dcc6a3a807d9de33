"""What caching, batches and early stopping each save on one scripted study.

Two cohorts, 160 tasks, a spec of 4,000 tokens and replies of 300. An attempt is right 60% of the
time in one cohort and 20% in the other. The tests' fake server keeps the bill, by Anthropic's
published rules, and the harness's own count must agree with it. That server never expires a
cached prefix and hits it in batches too, which real providers do not promise.
"""

import json
import math
import random
import sys
import tempfile
from pathlib import Path

from make_workload import spec
from measure import HARNESS, HERE, timed
from xmodel_harness.engine import api

sys.path.append(str(HERE.parent / "tests" / "support"))
from billing_provider import PRICE, BillingProvider

TASKS, SPEC_BYTES, REPLY_BYTES = 160, 16_000, 1_200
CHANCES = {"clear": 0.6, "obscure": 0.2}
VARIANTS = {
    "none": (),
    "caching": ("cache",),
    "batches": ("batch",),
    "early stopping": ("stop",),
    "all three": ("cache", "batch", "stop"),
}


def reply(messages: list[dict[str, str]]) -> str:
    cohort, task = messages[0]["content"].split()[0], messages[1]["content"]
    is_right = random.Random(f"{cohort} {task} {len(messages)}").random() < CHANCES[cohort]
    return f"# {'x' * REPLY_BYTES}\necho {'ok' if is_right else 'no'}\n"


def write_study(folder: Path) -> None:
    price = ", ".join(f"{key} = {json.dumps(value)}" for key, value in PRICE.items())
    lines = ['tasks = "tasks.jsonl"', "max_turns = 3", "token_budget = 1_000_000_000"]
    lines += ["[models.scripted]", 'api = "messages"', f"price = {{ {price} }}"]
    for name in CHANCES:
        (folder / f"{name}.md").write_text(f"{name} {spec()}"[:SPEC_BYTES])
        lines += [f"[cohorts.{name}]", f'spec = "{name}.md"', 'extension = "sh"']
        lines += ['run = ["sh", "prog.sh"]']
    (folder / "experiment.toml").write_text("\n".join(lines))
    tasks = (
        {"id": n, "description": f"Task {n}.", "expected_stdout": "ok\n"} for n in range(TASKS)
    )
    (folder / "tasks.jsonl").write_text("\n".join(map(json.dumps, tasks)))


def bill(folder: Path, savers: tuple[str, ...]) -> tuple[float, str]:
    """In dollars, with the run's verdict."""
    flags = [f"--set={key}={str(key in savers).lower()}" for key in ("cache", "batch")]
    flags += ["--stop-early"] if "stop" in savers else []
    with BillingProvider(reply, delay=0.02) as server:
        done = timed([HARNESS, "run", ".", "--base-url", server.url, *flags], folder)
    run = folder / done.stdout.strip()
    assert math.isclose(api.scores(run).spent.money, server.billed), "the count is not the bill"
    return server.billed, api.verdict(run).claim


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        write_study(folder := Path(name))
        bills = {variant: bill(folder, savers) for variant, savers in VARIANTS.items()}
    for variant, (dollars, verdict) in bills.items():
        print(f"{variant:<16}{dollars:6.2f} USD {dollars / bills['none'][0]:7.1%}  {verdict}")


if __name__ == "__main__":
    main()
