import sys

digits = sys.stdin.read().strip()
print(len(digits))
print(sum(map(int, digits)))
print(int(digits[::-1]))
