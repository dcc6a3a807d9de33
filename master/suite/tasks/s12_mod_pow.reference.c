#include <stdio.h>

static long long next(void) {
    long long x;
    return scanf("%lld", &x) == 1 ? x : 0;
}

static void put(long long x) { printf("%lld\n", x); }

int main(void) {
    long long base = next(), exponent = next(), modulus = next(), result = 1 % modulus;
    for (base %= modulus; exponent > 0; exponent /= 2) {
        if (exponent % 2) result = result * base % modulus;
        base = base * base % modulus;
    }
    put(result);
}
