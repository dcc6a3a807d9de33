import sys

path = [int(sys.stdin.read())]
while (n := path[-1]) != 1:
    path.append(3 * n + 1 if n % 2 else n // 2)
print(len(path) - 1)
print(max(path))
