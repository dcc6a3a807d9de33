import sys

numbers = map(int, sys.stdin.read().split())
capacity = next(numbers)
cache = {}  # in order of use, the oldest first
evictions = 0
for _ in range(next(numbers)):
    op, key = next(numbers), next(numbers)
    if op == 1:
        cache.pop(key, None)
        cache[key] = next(numbers)
        if len(cache) > capacity:
            del cache[next(iter(cache))]
            evictions += 1
    else:
        if key in cache:
            cache[key] = cache.pop(key)
        print(cache.get(key, -1))
print(evictions)
