"""Exit 0 if two files hold the same numbers within a tolerance, 1 if not, and 2 on a fault."""

import math
import sys
from pathlib import Path


def numbers(path: str) -> list[float]:
    return [float(word) for word in Path(path).read_bytes().split()]


def main() -> int:
    try:
        expected = numbers(sys.argv[1])
    except (OSError, ValueError) as error:  # Uncaught, it would exit 1 and blame the model.
        print(error, file=sys.stderr)
        return 2
    try:
        pairs = list(zip(expected, numbers(sys.argv[2]), strict=True))
    except ValueError:
        return 1
    return 0 if all(math.isclose(a, b, rel_tol=1e-4, abs_tol=1e-6) for a, b in pairs) else 1


sys.exit(main())
