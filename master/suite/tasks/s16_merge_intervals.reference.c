#include <stdio.h>

static long long next(void) {
    long long x;
    return scanf("%lld", &x) == 1 ? x : 0;
}

static void put(long long x) { printf("%lld\n", x); }

int main(void) {
    long long low[100], high[100];
    int size = 0;
    for (long long n = next(); n > 0; n--) {
        long long l = next(), h = next();
        int kept = 0;
        for (int i = 0; i < size; i++) {
            if (high[i] < l || h < low[i]) {
                low[kept] = low[i];
                high[kept++] = high[i];
            } else {
                if (low[i] < l) l = low[i];
                if (high[i] > h) h = high[i];
            }
        }
        size = kept + 1;
        for (; kept > 0 && low[kept - 1] > l; kept--) {
            low[kept] = low[kept - 1];
            high[kept] = high[kept - 1];
        }
        low[kept] = l;
        high[kept] = h;
    }
    put(size);
    for (int i = 0; i < size; i++) {
        put(low[i]);
        put(high[i]);
    }
}
