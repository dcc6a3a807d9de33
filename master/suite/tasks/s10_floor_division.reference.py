import sys

a, b = map(int, sys.stdin.read().split())
print(a // b)
print(a % b)
