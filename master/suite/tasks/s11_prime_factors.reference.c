#include <stdio.h>

static long long next(void) {
    long long x;
    return scanf("%lld", &x) == 1 ? x : 0;
}

static void put(long long x) { printf("%lld\n", x); }

int main(void) {
    long long n = next();
    for (long long d = 2; d * d <= n; d++)
        for (; n % d == 0; n /= d) put(d);
    if (n > 1) put(n);
}
