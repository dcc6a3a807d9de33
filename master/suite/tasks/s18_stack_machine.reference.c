#include <stdio.h>

static long long next(void) {
    long long x;
    return scanf("%lld", &x) == 1 ? x : 0;
}

static void put(long long x) { printf("%lld\n", x); }

int main(void) {
    long long stack[100];
    int size = 0;
    for (long long n = next(); n > 0; n--) {
        long long op = next();
        if (op == 0) {
            stack[size++] = next();
        } else if (op == 4 && size >= 1) {
            stack[size] = stack[size - 1];
            size++;
        } else if (size >= 2) {
            long long b = stack[--size], a = stack[--size];
            stack[size++] = op == 1 ? a + b : op == 2 ? a - b : op == 3 ? a * b : b;
            if (op == 5) stack[size++] = a;
        }
    }
    put(size);
    while (size > 0) put(stack[--size]);
}
