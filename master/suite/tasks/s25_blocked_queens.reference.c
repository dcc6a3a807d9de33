#include <stdio.h>

static long long next(void) {
    long long x;
    return scanf("%lld", &x) == 1 ? x : 0;
}

static void put(long long x) { printf("%lld\n", x); }

static int n, blocked[8];

static int count(int row, int columns, int left, int right) {
    if (row == n) return 1;
    int total = 0, taken = blocked[row] | columns | left | right;
    for (int bit = 1; bit < 1 << n; bit <<= 1)
        if (!(taken & bit))
            total += count(row + 1, columns | bit, (left | bit) << 1, (right | bit) >> 1);
    return total;
}

int main(void) {
    n = next();
    for (long long k = next(); k > 0; k--) {
        int row = next(), column = next();
        blocked[row - 1] |= 1 << (column - 1);
    }
    put(count(0, 0, 0, 0));
}
