import sys
from collections import Counter

_, *values = map(int, sys.stdin.read().split())
# Subsequences of the current length, counted by the position at which they end.
ending = Counter(range(len(values)))
length = 0
while ending:
    length, total = length + 1, ending.total()
    longer = Counter()
    for i, count in ending.items():
        for j in range(i + 1, len(values)):
            if values[i] < values[j]:
                longer[j] += count
    ending = longer
print(length)
print(total)
