import sys
from functools import cache

capacity, n, *items = map(int, sys.stdin.read().split())


@cache
def best(i, room):
    if i == n:
        return 0
    weight, value = items[2 * i : 2 * i + 2]
    if weight > room:
        return best(i + 1, room)
    return max(best(i + 1, room), value + best(i + 1, room - weight))


print(best(0, capacity))
