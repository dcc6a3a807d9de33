#include <stdio.h>

static long long next(void) {
    long long x;
    return scanf("%lld", &x) == 1 ? x : 0;
}

static void put(long long x) { printf("%lld\n", x); }

static long long value[100];
static int size, adjacent[100][100];

static int read_tree(void) {
    int node = size++;
    value[node] = next();
    for (long long k = next(); k > 0; k--) {
        int child = read_tree();
        adjacent[node][child] = adjacent[child][node] = 1;
    }
    return node;
}

static long long best_from(int node, int previous) {
    long long best = 0;
    for (int other = 0; other < size; other++) {
        if (!adjacent[node][other] || other == previous) continue;
        long long sum = best_from(other, node);
        if (sum > best) best = sum;
    }
    return value[node] + best;
}

int main(void) {
    next();
    long long best = value[read_tree()];
    for (int node = 0; node < size; node++) {
        long long sum = best_from(node, -1);
        if (sum > best) best = sum;
    }
    put(best);
}
