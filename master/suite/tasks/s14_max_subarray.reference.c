#include <stdio.h>

static long long next(void) {
    long long x;
    return scanf("%lld", &x) == 1 ? x : 0;
}

static void put(long long x) { printf("%lld\n", x); }

int main(void) {
    long long n = next(), here = next(), best = here;
    while (--n) {
        here = (here > 0 ? here : 0) + next();
        if (here > best) best = here;
    }
    put(best);
}
