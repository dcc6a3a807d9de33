#include <stdio.h>

static long long next(void) {
    long long x;
    return scanf("%lld", &x) == 1 ? x : 0;
}

static void put(long long x) { printf("%lld\n", x); }

int main(void) {
    long long limit = next(), n = next(), code[30][3], r[4] = {0}, steps = 0;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < 3; j++) code[i][j] = next();
    for (long long pc = 0; pc != n && steps != limit; steps++) {
        long long op = code[pc][0], *a = &r[code[pc][1]], b = code[pc][2];
        switch (op) {
        case 0: *a = b; pc++; break;
        case 1: *a += r[b]; pc++; break;
        case 2: *a -= r[b]; pc++; break;
        case 3: *a *= r[b]; pc++; break;
        case 4: pc = *a == 0 ? b : pc + 1; break;
        case 5: pc = *a > 0 ? b : pc + 1; break;
        }
    }
    put(steps);
    for (int i = 0; i < 4; i++) put(r[i]);
}
