#include <stdio.h>

static long long next(void) {
    long long x;
    return scanf("%lld", &x) == 1 ? x : 0;
}

static void put(long long x) { printf("%lld\n", x); }

static long long variable[10];

static long long evaluate(void) {
    long long tag = next();
    if (tag == 0) return next();
    if (tag == 1) return variable[next()];
    if (tag == 5) {
        long long v = next(), outer = variable[v], bound = evaluate();
        variable[v] = bound;
        long long result = evaluate();
        variable[v] = outer;
        return result;
    }
    long long a = evaluate(), b = evaluate();
    if (tag != 6) return tag == 2 ? a + b : tag == 3 ? a - b : a * b;
    long long c = evaluate();
    return a > 0 ? b : c;
}

int main(void) {
    next();
    put(evaluate());
}
