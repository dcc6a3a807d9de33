a, n = map(int, input().split())
print(pow(a, n, 10**6))
