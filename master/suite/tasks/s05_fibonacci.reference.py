import sys

a, b = 0, 1
for _ in range(int(sys.stdin.read())):
    a, b = b, a + b
print(a)
