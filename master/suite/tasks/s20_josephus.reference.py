import sys

n, k = map(int, sys.stdin.read().split())
circle = list(range(1, n + 1))
at = 0
while circle:
    at = (at + k - 1) % len(circle)
    print(circle.pop(at))
