// Correct kernels whose text is awkward to rewrite.

kernel void fill(int value, global int *out) { out[get_global_id(0)] = value; }

kernel void calls_kernel(global int *out) {
    fill(7, out);
    fill(8, out + 2);
}

__attribute__((overloadable)) int first(global const int *p) { return p[0]; }
__attribute__((overloadable)) int first(const int *p) { return 10 * p[0]; }
__attribute__((overloadable)) int first(float x) { return 100 * x; }

kernel void overloads(global const int *in, global int *out) {
    int mine[1] = {in[1]};
    *out = first(in) + first(mine) + first(3.0f);
}

int declared_early(global const int *, int);
int item(void);
int never_defined(global int *p);
kernel void prototypes(global const int *in, global int *out);

kernel void prototypes(global const int *in, global int *out) {
    out[item()] = declared_early(in, item());
}

int declared_early(global const int in[], int i) { return in[1 - i]; }
int item() { return get_global_id(0); }

static inline int twice(global const int *restrict p) { return 2 * *p; }
static __attribute__((always_inline)) int thrice(global const int *p) { return twice(p) + *p; }

// The size of an array parameter means nothing.
static int third(global const int p[1]) { return p[2]; }

__kernel __attribute__((reqd_work_group_size(2, 1, 1))) void
qualifiers(__global const int *__restrict in, __global volatile int *const out) {
    __private int i = get_global_id(0);
    __local int tile[2] __attribute__((aligned(16)));
    tile[i] = thrice(in + i);
    out[i] = tile[i] + third(in);
}

// The jumps pass over declarations.
kernel void jumps(global const int *in, global int *out) {
    int k = 0, sum = 0;
again:
    if (in[k] < 0) goto done;
    int pair[2];
    pair[0] = in[k++];
    pair[1] = 10;
    sum += pair[0] * pair[1];
    goto again;
done:
    *out = sum;
}

kernel void fall_through(global const int *in, global int *out) {
    int i = get_global_id(0);
    out[i] = 0;
    switch (in[i]) {
        int kept[1];
    case 3: out[i] += 100;
    case 2: out[i] += 10;
    case 1: out[i] += 1; break;
    default: kept[0] = -1; out[i] = kept[0];
    }
}

kernel void bare_statements(global int *out) {
    int k = 0;
    do out[k] = k;
    while (out[k++] < 3);
    for (int a[1] = {0}, *p = a; *p < 2; ++*p)
        if (out[*p])
            if (out[3] == 0) out[0] = -1;
            else out[2] += 10;
        else continue;
    for (;; out[3]++)
        if (out[3] > 4) break;
}

// Each block has an array of its own under one name, and the blocks may share their memory.
kernel void shadowed_names(global const int *in, global int *out) {
    int a[1] = {in[0]};
    for (int k = 0; k < 2; k++) {
        int a[3] = {1, 2, in[k]};
        out[k] = a[2];
    }
    {
        int in[4] = {5, 6, 7, 8};
        out[2] = in[3 * a[0]] + a[0];
    }
}

#define DEFINE_FOLD(type, name, operator)                                                          \
    type name##_##type(global const type *in, int n) {                                             \
        type result = in[0];                                                                       \
        for (int k = 1; k < n; k++) result operator##= in[k];                                      \
        return result;                                                                             \
    }
#define FOLD(name, ...) name##_int(__VA_ARGS__)
#define OPEN out[
#define KERNEL(name) kernel void name##_tokens

DEFINE_FOLD(int, sum, +)
DEFINE_FOLD(int, product, *)

KERNEL(pasted)(global const int *in, global int *out) {
    out[0] = FOLD(sum, in, 3);
    // clang-format off
    OPEN 1] = FOLD(product, in, 3);
    // clang-format on
}

// A rewriter's compiler and the driver's must take the same branch.
kernel void compiler_macros(global int *out) {
#if defined(__SPIR__) || defined(__NV_CL_C_VERSION)
    int table[2] = {1, 1};
#elif defined(cl_khr_fp64)
    double table[3] = {1, 1, 1};
#else
    short table[4] = {1, 1, 1, 1};
#endif
#if __OPENCL_VERSION__ >= 120 && defined(CL_VERSION_1_2)
    out[0] = table[sizeof table / sizeof *table - 1];
#else
    out[1000] = 0;
#endif
#if 0
    This is not OpenCL C.
#endif
#pragma unroll
    for (int k = 1; k < 3; k++) out[k] = out[k - 1] + 1;
}

kernel void old_declarations(global const int *in, global int *out) {
    int i, sum, a[2], *p, b[2][2], unused;
    global int *q, *r;
    struct pair {
        int low, high;
    } range, *bounds;

    p = a, q = r = out, bounds = &range;
    for (i = sum = 0; i < 2; i++) sum += b[i][i] = p[i] = in[i];
    bounds->low = b[0][0];
    (*bounds).high = b[1][1];
    *q = sum;
    r[1] = range.high - range.low;
}

kernel void statement_expression(global const int *in, global int *out) {
    *out = ({
        int pair[2] = {in[0], in[1]};
        pair[0] + pair[1];
    });
}

kernel void no_arguments(void) {}

kernel void prints(global const int *in) { printf("%s[%d] = %d\n", "in", 1, in[1]); }

kernel void with_offset(global int *out) {
    out[get_global_id(0)] = get_global_id(0) + 10 * get_global_offset(0);
}

kernel void three_dimensions(global int *out) {
    local int tile[2][1][2];
    size_t x = get_local_id(0), z = get_local_id(2);
    size_t i = (get_global_id(2) * 2 + get_global_id(1)) * 2 + get_global_id(0);
    tile[z][0][x] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = tile[1 - z][0][1 - x];
}
