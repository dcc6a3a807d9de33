#include <stdio.h>

static long long next(void) {
    long long x;
    return scanf("%lld", &x) == 1 ? x : 0;
}

static void put(long long x) { printf("%lld\n", x); }

int main(void) {
    int n = next(), m = next(), from[100], to[100];
    long long weight[100], distance[31];
    for (int e = 0; e < m; e++) from[e] = next(), to[e] = next(), weight[e] = next();
    for (int v = 1; v <= n; v++) distance[v] = v == 1 ? 0 : -1;
    for (int round = 1; round < n; round++)
        for (int e = 0; e < m; e++) {
            if (distance[from[e]] < 0) continue;
            long long cost = distance[from[e]] + weight[e];
            if (distance[to[e]] < 0 || cost < distance[to[e]]) distance[to[e]] = cost;
        }
    for (int v = 1; v <= n; v++) put(distance[v]);
}
