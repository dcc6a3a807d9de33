#include <stdio.h>

static long long next(void) {
    long long x;
    return scanf("%lld", &x) == 1 ? x : 0;
}

static void put(long long x) { printf("%lld\n", x); }

int main(void) {
    long long n = next(), count = 0, sum = 0, reversed = 0;
    do {
        count++;
        sum += n % 10;
        reversed = reversed * 10 + n % 10;
        n /= 10;
    } while (n > 0);
    put(count);
    put(sum);
    put(reversed);
}
