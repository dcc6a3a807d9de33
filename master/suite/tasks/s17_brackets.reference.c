#include <stdio.h>

static long long next(void) {
    long long x;
    return scanf("%lld", &x) == 1 ? x : 0;
}

static void put(long long x) { printf("%lld\n", x); }

int main(void) {
    long long n = next(), wanted[201] = {0};
    int depth = 0;
    for (int i = 1; i <= n; i++) {
        long long token = next();
        if (token > 0) {
            wanted[++depth] = -token;
        } else if (token == wanted[depth]) {
            depth--;
        } else {
            put(i);
            return 0;
        }
    }
    put(-depth);
}
