#include <stdio.h>

static long long next(void) {
    long long x;
    return scanf("%lld", &x) == 1 ? x : 0;
}

static void put(long long x) { printf("%lld\n", x); }

int main(void) {
    long long n = next(), peak = n, steps = 0;
    for (; n > 1; steps++) {
        n = n & 1 ? 3 * n + 1 : n >> 1;
        if (n > peak) peak = n;
    }
    put(steps);
    put(peak);
}
