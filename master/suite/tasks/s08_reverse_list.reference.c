#include <stdio.h>

static long long next(void) {
    long long x;
    return scanf("%lld", &x) == 1 ? x : 0;
}

static void put(long long x) { printf("%lld\n", x); }

static void echo_reversed(long long n) {
    if (n == 0) return;
    long long x = next();
    echo_reversed(n - 1);
    put(x);
}

int main(void) { echo_reversed(next()); }
