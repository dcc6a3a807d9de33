import sys

_, *values = map(int, sys.stdin.read().split())
for value in reversed(values):
    print(value)
