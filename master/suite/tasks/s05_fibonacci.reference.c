#include <stdio.h>

static long long next(void) {
    long long x;
    return scanf("%lld", &x) == 1 ? x : 0;
}

static void put(long long x) { printf("%lld\n", x); }

int main(void) {
    long long fib[91] = {0, 1};
    for (int i = 2; i <= 90; i++) fib[i] = fib[i - 1] + fib[i - 2];
    put(fib[next()]);
}
