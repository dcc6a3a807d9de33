#include <stdio.h>

static long long next(void) {
    long long x;
    return scanf("%lld", &x) == 1 ? x : 0;
}

static void put(long long x) { printf("%lld\n", x); }

int main(void) {
    long long a = next(), b = next(), q = a / b;
    if (a % b != 0 && (a < 0) != (b < 0)) q--;
    put(q);
    put(a - q * b);
}
