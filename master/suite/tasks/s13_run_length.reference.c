#include <stdio.h>

static long long next(void) {
    long long x;
    return scanf("%lld", &x) == 1 ? x : 0;
}

static void put(long long x) { printf("%lld\n", x); }

int main(void) {
    long long value[200], length[200] = {0};
    int runs = 0;
    for (long long n = next(); n > 0; n--) {
        long long x = next();
        if (runs == 0 || value[runs - 1] != x) value[runs++] = x;
        length[runs - 1]++;
    }
    put(runs);
    for (int i = 0; i < runs; i++) {
        put(value[i]);
        put(length[i]);
    }
}
