#include <stdio.h>

static long long next(void) {
    long long x;
    return scanf("%lld", &x) == 1 ? x : 0;
}

static void put(long long x) { printf("%lld\n", x); }

int main(void) {
    long long value[60], ways[60], total = 0;
    int n = next(), length[60], best = 0;
    for (int i = 0; i < n; i++) {
        value[i] = next();
        length[i] = ways[i] = 1;
        for (int j = 0; j < i; j++) {
            if (value[j] >= value[i]) continue;
            if (length[j] + 1 > length[i]) length[i] = length[j] + 1, ways[i] = 0;
            if (length[j] + 1 == length[i]) ways[i] += ways[j];
        }
        if (length[i] > best) best = length[i], total = 0;
        if (length[i] == best) total += ways[i];
    }
    put(best);
    put(total);
}
