#include <stdio.h>

int main(void) {
    long n;
    if (scanf("%ld", &n) != 1) return 1;
    long total = 0;
    for (long i = 1; i <= n; i++) total += i;
    printf("%ld\n", total);
}
