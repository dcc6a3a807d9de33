#include <stdio.h>

static long long next(void) {
    long long x;
    return scanf("%lld", &x) == 1 ? x : 0;
}

static void put(long long x) { printf("%lld\n", x); }

static long long gcd(long long a, long long b) { return b ? gcd(b, a % b) : a; }

int main(void) {
    long long a = next(), b = next(), g = gcd(a, b);
    put(g);
    put(a / g * b);
}
