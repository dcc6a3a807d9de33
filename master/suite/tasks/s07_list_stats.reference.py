import sys

_, *values = map(int, sys.stdin.read().split())
print(sum(values))
print(min(values))
print(max(values))
