#include <stdio.h>

static long long next(void) {
    long long x;
    return scanf("%lld", &x) == 1 ? x : 0;
}

static void put(long long x) { printf("%lld\n", x); }

int main(void) {
    long long capacity = next(), best[201] = {0};
    for (long long n = next(); n > 0; n--) {
        long long weight = next(), value = next();
        for (long long room = capacity; room >= weight; room--)
            if (best[room - weight] + value > best[room]) best[room] = best[room - weight] + value;
    }
    put(best[capacity]);
}
