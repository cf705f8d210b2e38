// Kernels whose faulty access is some way from the argument that it came from. NAME_bug has one
// fault, and NAME is its fixed twin.

int sum_of(global const int *in, int count) {
    int sum = 0;
    for (int k = 0; k < count; k++) sum += in[k];
    return sum;
}

// The last windows hang over the end.
kernel void window_sums_bug(int n, global const int *in, global int *out) {
    int i = get_global_id(0);
    out[i] = sum_of(in + i, 3);
}
kernel void window_sums(int n, global const int *in, global int *out) {
    int i = get_global_id(0);
    out[i] = sum_of(in + i, min(3, n - i));
}

global int *row_of(global int *out, int width, int row) { return out + row * width; }

kernel void flip_rows_bug(global const int *in, global int *out) {
    int x = get_global_id(0), y = get_global_id(1), width = get_global_size(0);
    row_of(out, width, get_global_size(1) - y)[x] = in[y * width + x];
}
kernel void flip_rows(global const int *in, global int *out) {
    int x = get_global_id(0), y = get_global_id(1), width = get_global_size(0);
    row_of(out, width, get_global_size(1) - 1 - y)[x] = in[y * width + x];
}

#define PIXEL(x, y) in[(y)*width + (x)]

kernel void gradient_bug(int width, global const int *in, global int *out) {
    int x = get_global_id(0), y = get_global_id(1);
    out[y * width + x] = PIXEL(x, y) - PIXEL(x, y - 1);
}
kernel void gradient(int width, global const int *in, global int *out) {
    int x = get_global_id(0), y = get_global_id(1);
    out[y * width + x] = PIXEL(x, y) - PIXEL(x, max(y - 1, 0));
}

#define SWAP(a, b)                                                                                 \
    do {                                                                                           \
        int kept = (a);                                                                            \
        (a) = (b);                                                                                 \
        (b) = kept;                                                                                \
    } while (0)

// The last of an odd count has no partner.
kernel void swap_pairs_bug(int n, global int *x) {
    int i = 2 * get_global_id(0);
    if (i < n) SWAP(x[i], x[i + 1]);
}
kernel void swap_pairs(int n, global int *x) {
    int i = 2 * get_global_id(0);
    if (i + 1 < n) SWAP(x[i], x[i + 1]);
}

// The element is read before the pointer is tested.
kernel void count_leading_bug(int n, global const int *in, global int *out) {
    global const int *p = in, *end = in + n;
    while (*p > 0 && p < end) p++;
    *out = p - in;
}
kernel void count_leading(int n, global const int *in, global int *out) {
    global const int *p = in, *end = in + n;
    while (p<end && * p> 0) p++;
    *out = p - in;
}

// The step is added after the cast, so it counts vectors.
kernel void pair_products_bug(global const int *in, global int *out) {
    int i = get_global_id(0);
    int2 pair = *((global const int2 *)in + 2 * i);
    out[i] = pair.x * pair.y;
}
kernel void pair_products(global const int *in, global int *out) {
    int i = get_global_id(0);
    int2 pair = *(global const int2 *)(in + 2 * i);
    out[i] = pair.x * pair.y;
}

typedef struct {
    global int *out;
    int used;
} Writer;

void put(Writer *writer, int value) { writer->out[writer->used++] = value; }

// The runs add up to more than there is room for.
kernel void expand_runs_bug(int room, global const int *runs, global int *out) {
    Writer writer = {out, 0};
    for (int run = 0; run < 2; run++)
        for (int k = 0; k < runs[run]; k++) put(&writer, run);
}
kernel void expand_runs(int room, global const int *runs, global int *out) {
    Writer writer = {out, 0};
    for (int run = 0; run < 2; run++)
        for (int k = 0; k < runs[run] && writer.used < room; k++) put(&writer, run);
}

typedef struct {
    int members[3];
    int count;
} Cell;

// The fourth member lands on the count, which is inside the buffer.
kernel void fill_cell_bug(int n, global int *out) {
    global Cell *cell = (global Cell *)out;
    for (int k = 0; k < n; k++) cell->members[k] = 10 + k;
    cell->count = min(n, 3);
}
kernel void fill_cell(int n, global int *out) {
    global Cell *cell = (global Cell *)out;
    for (int k = 0; k < min(n, 3); k++) cell->members[k] = 10 + k;
    cell->count = min(n, 3);
}

kernel void last_member_bug(global const int *in, global int *out) {
    Cell cell = {{in[0], in[1], in[2]}, in[3]};
    *out = cell.members[cell.count];
}
kernel void last_member(global const int *in, global int *out) {
    Cell cell = {{in[0], in[1], in[2]}, in[3]};
    *out = cell.members[cell.count - 1];
}

// The index is that of the longer table, whichever one was chosen.
kernel void look_up_bug(int is_fine, global const int *fine, global const int *coarse,
                        global int *out) {
    int i = get_global_id(0);
    global const int *table = is_fine ? fine : coarse;
    out[i] = table[i];
}
kernel void look_up(int is_fine, global const int *fine, global const int *coarse,
                    global int *out) {
    int i = get_global_id(0);
    global const int *table = is_fine ? fine : coarse;
    out[i] = table[is_fine ? i : i / 2];
}

// The bias is optional, and null when there is none.
float biased_bug(float value, volatile global const float *bias) { return value + *bias; }
float biased(float value, volatile global const float *bias) {
    return bias ? value + *bias : value;
}

kernel void add_bias_bug(int has_bias, global const float *bias, global float *x) {
    x[0] = biased_bug(x[0], (global const float *)((ulong)bias * has_bias));
}
kernel void add_bias(int has_bias, global const float *bias, global float *x) {
    x[0] = biased(x[0], (global const float *)((ulong)bias * has_bias));
}

global int *find_value(global int *pairs, int n, int key) {
    for (int k = 0; k < n; k++)
        if (pairs[2 * k] == key) return pairs + 2 * k + 1;
    return 0;
}

// The key may be missing.
kernel void set_value_bug(int n, global const int *keys, global int *pairs) {
    global int *value = find_value(pairs, n, keys[get_global_id(0)]);
    *value = 1;
}
kernel void set_value(int n, global const int *keys, global int *pairs) {
    global int *value = find_value(pairs, n, keys[get_global_id(0)]);
    if (value) *value = 1;
}

// The member's address is near null, and is not null itself.
kernel void first_full_bug(int n, global const int *in, global int *out) {
    global const Cell *cells = (global const Cell *)in, *found = 0;
    for (int k = n - 1; k >= 0; k--)
        if (cells[k].count == 3) found = &cells[k];
    *out = found->members[2];
}
kernel void first_full(int n, global const int *in, global int *out) {
    global const Cell *cells = (global const Cell *)in, *found = 0;
    for (int k = n - 1; k >= 0; k--)
        if (cells[k].count == 3) found = &cells[k];
    *out = found ? found->members[2] : -1;
}
