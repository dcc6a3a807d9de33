"""Early stopping in seeded simulation: false verdicts, coverage, and the share of tasks bought.

Usage: python benchmarks/stopping.py [RUNS]
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "support"))

from stopping_trials import Study, findings

STUDIES = {
    "2 equal cohorts": Study((0.6, 0.6)),
    "2 equal, 40 tasks, 5 samples": Study((0.6, 0.6), tasks=40, samples=5),
    "2 equal, 3 models, 2 samples": Study((0.6, 0.6), tasks=100, models=3, samples=2),
    "4 equal, 2 models, 2 samples": Study((0.6,) * 4, tasks=100, models=2, samples=2),
    "3 equal, 2 models, 5% lost": Study((0.6,) * 3, tasks=100, models=2, lost=0.05),
    "2 equal, 30% of one's failures lost": Study((0.6, 0.6), lost=0.3, is_loss_biased=True),
    "2 equal, 3 samples, margin 0.15": Study((0.6, 0.6), samples=3, margin=0.15),
    "a gap of 11 points, 3 samples, margin 0.1": Study((0.5, 0.61), samples=3, margin=0.1),
    "a gap of 10 points": Study((0.5, 0.6)),
    "a gap of 20 points, 400 tasks": Study((0.5, 0.7), tasks=400),
    "a gap of 30 points": Study((0.5, 0.8)),
    "gaps of 25 points, 3 cohorts, 2 models, 2% lost": Study(
        (0.35, 0.6, 0.85), models=2, lost=0.02
    ),
}
HEADINGS = "false verdicts", "in any model", "best found", "gaps covered", "rates covered", "bought"


def main() -> None:
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    print(f"| Study ({runs:,} runs each) | {' | '.join(HEADINGS)} |")
    print("|---" * (1 + len(HEADINGS)) + "|")
    for name, study in STUDIES.items():
        shares = (f"{share:.1%}" for share in findings(study, runs))
        print(f"| {name} | {' | '.join(shares)} |", flush=True)


if __name__ == "__main__":
    main()
