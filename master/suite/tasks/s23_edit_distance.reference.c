#include <stdio.h>

static long long next(void) {
    long long x;
    return scanf("%lld", &x) == 1 ? x : 0;
}

static void put(long long x) { printf("%lld\n", x); }

int main(void) {
    long long a[60];
    int n = next(), row[61] = {0};
    for (int i = 0; i < n; i++) a[i] = next(), row[i + 1] = i + 1;
    for (long long m = next(); m > 0; m--) {
        long long b = next();
        int diagonal = row[0]++;
        for (int i = 1; i <= n; i++) {
            int best = diagonal + (a[i - 1] != b);
            if (row[i] + 1 < best) best = row[i] + 1;
            if (row[i - 1] + 1 < best) best = row[i - 1] + 1;
            diagonal = row[i];
            row[i] = best;
        }
    }
    put(row[n]);
}
