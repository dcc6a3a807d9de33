import sys

n = int(sys.stdin.read())
while n > 1:
    factor = next((d for d in range(2, 317) if n % d == 0), n)
    print(factor)
    n //= factor
