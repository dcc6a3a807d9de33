#include <stdio.h>

static long long next(void) {
    long long x;
    return scanf("%lld", &x) == 1 ? x : 0;
}

static void put(long long x) { printf("%lld\n", x); }

int main(void) {
    int n = next(), after[101], before = n;
    long long k = next();
    for (int i = 1; i <= n; i++) after[i] = i % n + 1;
    for (; n > 0; n--) {
        for (long long skip = (k - 1) % n; skip > 0; skip--) before = after[before];
        put(after[before]);
        after[before] = after[after[before]];
    }
}
