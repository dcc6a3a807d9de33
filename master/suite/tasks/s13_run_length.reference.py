import sys
from itertools import groupby

_, *values = map(int, sys.stdin.read().split())
runs = [(value, len(list(run))) for value, run in groupby(values)]
print(len(runs))
for value, length in runs:
    print(value)
    print(length)
