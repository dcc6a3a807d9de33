import math
import sys

a, b = map(int, sys.stdin.read().split())
print(math.gcd(a, b))
print(math.lcm(a, b))
