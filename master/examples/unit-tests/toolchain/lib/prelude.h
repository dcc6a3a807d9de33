typedef long long Int;

static inline Int magnitude(Int n) { return n < 0 ? -n : n; }
