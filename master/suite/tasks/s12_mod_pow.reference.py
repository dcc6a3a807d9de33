import sys

base, exponent, modulus = map(int, sys.stdin.read().split())
print(pow(base, exponent, modulus))
