import sys
from functools import cache

n, *rest = map(int, sys.stdin.read().split())
a, b = rest[:n], rest[n + 1 :]


@cache
def distance(i, j):
    if i == len(a) or j == len(b):
        return len(a) - i + len(b) - j
    if a[i] == b[j]:
        return distance(i + 1, j + 1)
    return 1 + min(distance(i + 1, j), distance(i, j + 1), distance(i + 1, j + 1))


print(distance(0, 0))
