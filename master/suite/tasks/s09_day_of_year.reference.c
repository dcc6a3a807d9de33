#include <stdio.h>

static long long next(void) {
    long long x;
    return scanf("%lld", &x) == 1 ? x : 0;
}

static void put(long long x) { printf("%lld\n", x); }

int main(void) {
    long long year = next(), month = next(), day = next();
    int leap = year % 400 == 0 || (year % 4 == 0 && year % 100 != 0);
    int days[] = {0, 31, 28 + leap, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    if (day > days[month]) {
        put(-1);
        return 0;
    }
    for (int m = 1; m < month; m++) day += days[m];
    put(day);
}
