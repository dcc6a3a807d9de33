#include <stdio.h>

static long long next(void) {
    long long x;
    return scanf("%lld", &x) == 1 ? x : 0;
}

static void put(long long x) { printf("%lld\n", x); }

enum { APPLY, S, K, I };

typedef struct Term {
    int tag;
    struct Term *f, *x;
} Term;

static Term pool[30000];
static int used;

static Term *make(int tag, Term *f, Term *x) {
    pool[used] = (Term){tag, f, x};
    return &pool[used++];
}

static Term *parse(void) {
    int tag = next();
    if (tag != APPLY) return make(tag, NULL, NULL);
    Term *f = parse();
    return make(APPLY, f, parse());
}

/* The term after one step, or NULL if it has no redex. */
static Term *step(Term *t) {
    if (t->tag != APPLY) return NULL;
    Term *f = t->f, *g = f->f, *changed;
    if (f->tag == I) return t->x;
    if (g && g->tag == K) return f->x;
    if (g && g->f && g->f->tag == S)
        return make(APPLY, make(APPLY, g->x, t->x), make(APPLY, f->x, t->x));
    if ((changed = step(f))) return make(APPLY, changed, t->x);
    if ((changed = step(t->x))) return make(APPLY, f, changed);
    return NULL;
}

static void show(Term *t) {
    put(t->tag);
    if (t->tag != APPLY) return;
    show(t->f);
    show(t->x);
}

int main(void) {
    next();
    Term *term = parse();
    int steps = 0;
    for (Term *after; (after = step(term)); steps++) term = after;
    put(steps);
    show(term);
}
