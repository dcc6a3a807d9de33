/* The start of every generated program. Unused `static inline` functions cost no compile time. */
#include <sys/types.h>

/* Declared here because parsing their headers would be paid for in every build. */
int printf(const char *, ...);
int dprintf(int, const char *, ...);
int getchar(void);
void *malloc(size_t);
_Noreturn void exit(int);
int pthread_attr_init(pthread_attr_t *);
int pthread_attr_setstacksize(pthread_attr_t *, size_t);
int pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
int pthread_join(pthread_t, void **);

typedef long long V;

#define MEBIBYTE ((size_t)1 << 20)
#define STACK_BYTES (256 * MEBIBYTE)
#define HEAP_BYTES (1024 * MEBIBYTE)
#define END_OF_INPUT (-1)

#define WORD(cell, index) ((V *)(cell))[index]
#define CHECK_STACK() \
    if ((char *)__builtin_frame_address(0) < stack_end) fail("stack overflow: recursion too deep")

static void program(void);
static char *stack_end;

static _Noreturn void fail(const char *message) {
    dprintf(2, "runtime error: %s\n", message);
    exit(1);
}

/* Nothing is freed. The size limit on programs keeps every cell smaller than a block. */
static inline V allocate(size_t words) {
    static V *next;
    static size_t words_left, bytes_taken;
    if (words > words_left) {
        bytes_taken += MEBIBYTE;
        if (bytes_taken > HEAP_BYTES || !(next = malloc(MEBIBYTE))) fail("out of memory");
        words_left = MEBIBYTE / sizeof(V);
    }
    words_left -= words;
    next += words;
    return (V)(next - words);
}

/* Dividing the least integer by -1 would trap, where it should wrap. */
static inline V int_quotient(V dividend, V divisor) {
    if (divisor == 0) fail("division by zero");
    return divisor == -1 ? -dividend : dividend / divisor;
}

static inline V int_remainder(V dividend, V divisor) {
    if (divisor == 0) fail("division by zero");
    return divisor == -1 ? 0 : dividend % divisor;
}

static inline V print_int(V value) {
    printf("%lld\n", value);
    return 0;
}

static int lookahead = ' ';

static inline int at_space(void) {
    return lookahead == ' ' || (lookahead >= '\t' && lookahead <= '\r');
}

static inline V at_end(void) {
    while (at_space()) lookahead = getchar();
    return lookahead == END_OF_INPUT;
}

static inline V read_int(void) {
    if (at_end()) fail("io/read_int: end of input");
    V sign = lookahead == '-' ? -1 : 1, value = 0;
    if (lookahead == '-' || lookahead == '+') lookahead = getchar();
    do {
        if (lookahead < '0' || lookahead > '9') fail("io/read_int: the input is not an integer");
        value = value * 10 + (lookahead - '0');
        lookahead = getchar();
    } while (!at_space() && lookahead != END_OF_INPUT);
    return sign * value;
}

static void *run(void *stack_bytes) {
    /* The margin holds the largest frame and whatever `fail` needs. */
    stack_end = (char *)__builtin_frame_address(0) - (size_t)stack_bytes + 2 * MEBIBYTE;
    program();
    return 0;
}

/* A thread is the portable way to a large stack. Under a memory limit, take a smaller one. */
int main(void) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    for (size_t bytes = STACK_BYTES; bytes >= 4 * MEBIBYTE; bytes /= 2) {
        pthread_attr_setstacksize(&attributes, bytes);
        if (pthread_create(&thread, &attributes, run, (void *)bytes) == 0)
            return pthread_join(thread, 0);
    }
    fail("cannot allocate the stack");
}
