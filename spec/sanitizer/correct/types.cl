// Correct kernels with types that are awkward to take the address of, or to copy.

typedef struct __attribute__((packed)) {
    uchar tag;
    int value;
} Record;

kernel void packed_struct(global uchar *bytes, global int *out) {
    global Record *records = (global Record *)bytes;
    int i = get_global_id(0);
    records[i].value += records[i].tag;
    out[i] = records[i].value;
}

typedef union {
    float real;
    uint bits;
    uchar bytes[4];
} Word;

kernel void unions(global int *out) {
    Word word;
    word.real = 1;
    out[0] = word.bits >> 23;
    ((global Word *)out)[1].bits = 0;
    for (int k = 0; k < 4; k++) ((global Word *)out)[1].bytes[k] = word.bits ? 1 : 0;
}

typedef struct {
    char tag;
    int value;
} Padded;

// Copying the struct copies padding that nothing wrote.
kernel void struct_padding(global int *stored, global int *out) {
    local Padded shared[4];
    int i = get_local_id(0);
    Padded mine;
    mine.tag = i;
    mine.value = 10 * i;
    shared[i] = mine;
    barrier(CLK_LOCAL_MEM_FENCE);
    global Padded *all = (global Padded *)stored;
    all[i] = shared[3 - i];
    out[i] = all[i].tag + all[i].value;
}

kernel void unused_lane(global float *stored, global int *out) {
    float3 point;
    point.x = 1;
    point.y = 2;
    point.z = 3;
    global float3 *points = (global float3 *)stored;
    points[0] = point;
    points[1] = 2 * points[0];
    *out = dot(points[0], points[1]);
}

kernel void swizzle_stores(global int4 *out) {
    int4 v = 0;
    v.wx = (int2)(4, 1);
    v.s12 += (int2)(2, 3);
    out[0].hi = v.lo;
    out[0].lo.yx = v.hi;
    out[1] = v;
    out[1].even *= 10;
    (out + 1)->w += 1;
}

kernel void vector_literals(global const int *in, global int *out) {
    global const int2 *pairs = (global const int2 *)in;
    int4 low = (int4)(pairs[1], pairs[0]), high = (int4)(in[0], pairs[1].yx, in[1]);
    vstore8((int8)(low, high) + (int8)(in[0]), 0, out);
}

typedef struct {
    int x, y;
    int weights[3];
} Point;

int weigh(Point point) { return point.x + point.y * point.weights[2]; }

kernel void compound_literals(global const int *in, global int *out) {
    int i = get_global_id(0);
    out[i] = (int[]){in[0] + 10, in[1] + 20}[i] + weigh((Point){100, 2, {0, 0, in[i] * 100}});
}

// What an initialiser leaves out is zero, and so is written.
kernel void designated(global const int *in, global int *out) {
    Point point = {.y = in[1], .weights = {[2] = in[0]}};
    int sparse[4] = {[1] = in[1], [3] = weigh(point)};
    for (int k = 0; k < 4; k++) out[k] = sparse[k] + point.weights[0];
}

Point make_point(int x) {
    Point point = {x, 0, {x, 2 * x, 3 * x}};
    return point;
}

int bump_copy(Point copy, int k) { return ++copy.weights[k]; }

kernel void struct_values(global int *out) {
    int i = get_global_id(0);
    Point a, b;
    a = b = make_point(i + 1);
    out[i] = make_point(10).weights[i] + bump_copy(a, i) + (i ? a : b).weights[0];
}

typedef struct {
    int scale;
    int offsets[2];
} Settings;

kernel void struct_argument(Settings settings, global int *out) {
    for (int k = 0; k < 2; k++) out[k] = settings.scale * settings.offsets[k];
}

constant char greeting[] = "a[9];";

int length_of(constant char *text) {
    int count = 0;
    while (*text++) count++;
    return count;
}

kernel void string_literals(global int *out) {
    int i = get_global_id(0);
    out[i] = "0123456789abcdef"[10 + i] + 1000 * length_of(i ? greeting : "*p = \"}\"");
}

kernel void constant_in_kernel(global int *out) {
    constant int taps[] = {1, 2, 1};
    const int scales[2] = {10, 100};
    int i = get_global_id(0);
    out[i] = taps[i] * scales[i / 2];
}

typedef global int *Output;
typedef global const int Input;
typedef local int Shared;
typedef int Row[2];

int second(Row row) { return row[1]; }

kernel void typedefs(global const int *in, global int *out) {
    Shared tile[2];
    Input *source = in;
    Output target = out, next = target + 1;
    Row row = {source[0], source[1]};
    tile[0] = second(row);
    *target = tile[0];
    *next = row[0];
}

enum Colour { RED, GREEN = 2, BLUE, COLOURS };

kernel void enums_and_bools(global const int *in, global int *out) {
    bool is_seen[COLOURS] = {false};
    enum Colour last[1];
    for (int k = 0; k < 3; k++) is_seen[last[0] = (enum Colour)in[k]] = in[k] + 256;
    for (int colour = RED; colour < COLOURS; colour++) out[colour] = is_seen[colour] * last[0];
}

kernel void halves(global const half *in, global half *out) {
    vstore_half(vload_half(2, in), 0, out);
    vstore_half2_rte(vload_half2(0, in), 0, out + 1);
}

kernel void output_pointers(global const float *in, global float *out) {
    local float whole;
    float cosine;
    int exponent, quotient;
    out[0] = sincos(in[0], &cosine) + 1;
    out[1] = cosine;
    out[2] = fract(in[1], &whole);
    out[3] = whole;
    out[4] = modf(in[1], out + 5);
    out[6] = frexp(in[2], &exponent);
    out[7] = remquo(in[2], 3.0f, &quotient);
    out[8] = exponent + 10 * quotient;
}
