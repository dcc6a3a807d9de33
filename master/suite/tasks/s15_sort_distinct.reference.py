import sys

_, *values = map(int, sys.stdin.read().split())
distinct = sorted(set(values))
print(len(distinct))
for value in distinct:
    print(value)
