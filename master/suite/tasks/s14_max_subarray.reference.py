import sys
from itertools import accumulate

n, *values = map(int, sys.stdin.read().split())
print(max(max(accumulate(values[start:])) for start in range(n)))
