#include <stdio.h>

static long long next(void) {
    long long x;
    return scanf("%lld", &x) == 1 ? x : 0;
}

static void put(long long x) { printf("%lld\n", x); }

int main(void) {
    long long sorted[200];
    int size = 0;
    for (long long n = next(); n > 0; n--) {
        long long x = next();
        int at = 0;
        while (at < size && sorted[at] < x) at++;
        if (at < size && sorted[at] == x) continue;
        for (int i = size++; i > at; i--) sorted[i] = sorted[i - 1];
        sorted[at] = x;
    }
    put(size);
    for (int i = 0; i < size; i++) put(sorted[i]);
}
