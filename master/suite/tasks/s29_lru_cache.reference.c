#include <stdio.h>

static long long next(void) {
    long long x;
    return scanf("%lld", &x) == 1 ? x : 0;
}

static void put(long long x) { printf("%lld\n", x); }

int main(void) {
    long long capacity = next(), n = next(), key[20], value[20];
    int used[20], size = 0, evictions = 0;
    for (int now = 0; now < n; now++) {
        long long op = next(), k = next();
        int at = 0;
        while (at < size && key[at] != k) at++;
        if (op == 2) {
            put(at < size ? value[at] : -1);
            if (at < size) used[at] = now;
            continue;
        }
        if (at == capacity) {
            evictions++;
            at = 0;
            for (int i = 1; i < size; i++)
                if (used[i] < used[at]) at = i;
        } else if (at == size) {
            size++;
        }
        key[at] = k;
        value[at] = next();
        used[at] = now;
    }
    put(evictions);
}
