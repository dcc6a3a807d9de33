#include <stdio.h>

static long long next(void) {
    long long x;
    return scanf("%lld", &x) == 1 ? x : 0;
}

static void put(long long x) { printf("%lld\n", x); }

int main(void) {
    long long n = next(), sum = next(), low = sum, high = sum;
    while (--n) {
        long long x = next();
        sum += x;
        if (x < low) low = x;
        if (x > high) high = x;
    }
    put(sum);
    put(low);
    put(high);
}
