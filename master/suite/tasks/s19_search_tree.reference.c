#include <stdio.h>

static long long next(void) {
    long long x;
    return scanf("%lld", &x) == 1 ? x : 0;
}

static void put(long long x) { printf("%lld\n", x); }

static long long key[101];
static int child[101][2];

static void preorder(int node) {
    if (!node) return;
    put(key[node]);
    preorder(child[node][0]);
    preorder(child[node][1]);
}

int main(void) {
    int n = next(), root = 0, height = 0;
    for (int i = 1; i <= n; i++) {
        key[i] = next();
        int *link = &root, depth = 1;
        for (; *link && key[*link] != key[i]; depth++) link = &child[*link][key[i] > key[*link]];
        if (!*link) *link = i;
        if (depth > height) height = depth;
    }
    put(height);
    preorder(root);
}
