"""Time xmodel-harness beside HumanEval's official evaluator, on the same samples.

The evaluator is a checkout of github.com/openai/human-eval, and needs numpy and tqdm in the Python
that runs it. The samples are JSONL, gzipped or not, with `task_id` and `completion`. The evaluator
runs them unconfined, so use samples that you trust.
"""

import argparse
import csv
import gzip
import json
import statistics
import sys
import tempfile
from collections import Counter
from pathlib import Path

from measure import HARNESS, Timing, timed

EVALUATE = """import sys
from human_eval.evaluation import evaluate_functional_correctness
evaluate_functional_correctness(sys.argv[1], problem_file=sys.argv[2])
"""
Verdicts = dict[tuple[str, int], bool]


def official(folder: Path, evaluator: Path, python: str, data: Path) -> tuple[Timing, Verdicts]:
    command = [python, "-c", EVALUATE, "samples.jsonl", data]
    timing = timed(command, folder, {"PYTHONPATH": str(evaluator)})
    counts: Counter[str] = Counter()
    verdicts: Verdicts = {}
    for line in (folder / "samples.jsonl_results.jsonl").read_text().splitlines():
        result = json.loads(line)
        counts[result["task_id"]] += 1
        verdicts[result["task_id"], counts[result["task_id"]]] = result["passed"]
    return timing, verdicts


def ours(folder: Path) -> tuple[Timing, Verdicts]:
    """With every default, so the time includes checking each reference."""
    timing = timed([HARNESS, "run", "imported", "--replies", "model=samples.jsonl"], folder)
    timed([HARNESS, "export", timing.stdout.strip(), "--out", "rows.csv"], folder)
    with (folder / "rows.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    return timing, {(row["task_id"], int(row["sample"])): row["status"] == "green" for row in rows}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("evaluator", type=Path, help="the checkout of human-eval")
    parser.add_argument("samples", type=Path)
    parser.add_argument("--data", type=Path, help="[data/HumanEval.jsonl.gz in the checkout]")
    parser.add_argument("--python", default=sys.executable, help="runs the evaluator")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    evaluator = options.evaluator.resolve()
    data = (options.data or evaluator / "data/HumanEval.jsonl.gz").resolve()
    samples = options.samples.read_bytes()

    timings: dict[str, list[Timing]] = {"official evaluator": [], "xmodel-harness": []}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        unpacked = gzip.decompress(samples) if options.samples.suffix == ".gz" else samples
        (folder / "samples.jsonl").write_bytes(unpacked)
        timed([HARNESS, "import", data, "--out", "imported"], folder)
        for _ in range(options.repeats):
            their_timing, theirs = official(folder, evaluator, options.python, data)
            our_timing, found = ours(folder)
            timings["official evaluator"].append(their_timing)
            timings["xmodel-harness"].append(our_timing)
            if differing := [key for key in theirs if found.get(key) != theirs[key]]:
                sys.exit(f"The verdicts differ on {differing}")
            print(f"{sum(found.values()):,} of {len(found):,} pass, verdict for verdict.")

    seconds = {tool: statistics.median(t.seconds for t in each) for tool, each in timings.items()}
    for tool, each in timings.items():
        cpu = statistics.median(timing.cpu_seconds for timing in each)
        print(f"{tool}: {seconds[tool]:.1f} s, with {cpu:.1f} s of CPU")
    print(f"{seconds['official evaluator'] / seconds['xmodel-harness']:.2f}x")


if __name__ == "__main__":
    main()
