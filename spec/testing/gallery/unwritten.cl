// Kernels that use memory before it has a value. NAME_bug has one fault, and NAME is its fixed
// twin.

kernel void square_bug(global const float *in, global float *out) {
    float result = out[get_global_id(0)];
    result = in[get_global_id(0)] * in[get_global_id(0)];
}
kernel void square(global const float *in, global float *out) {
    out[get_global_id(0)] = in[get_global_id(0)] * in[get_global_id(0)];
}

kernel void clip_negative_bug(global const int *in, global int *out) {
    int i = get_global_id(0);
    if (in[i] > 0) out[i] = in[i];
}
kernel void clip_negative(global const int *in, global int *out) {
    int i = get_global_id(0);
    out[i] = in[i] > 0 ? in[i] : 0;
}

kernel void row_sums_bug(int width, global const float *in, global float *out) {
    int row = get_global_id(0);
    for (int k = 0; k < width; k++) out[row] += in[row * width + k];
}
kernel void row_sums(int width, global const float *in, global float *out) {
    int row = get_global_id(0);
    out[row] = 0;
    for (int k = 0; k < width; k++) out[row] += in[row * width + k];
}

// Integer division drops the elements that do not fill a chunk.
kernel void chunked_bug(int n, global int *out) {
    int chunk = n / get_global_size(0), first = get_global_id(0) * chunk;
    for (int i = first; i < min(first + chunk, n); i++) out[i] = i;
}
kernel void chunked(int n, global int *out) {
    int chunk = (n - 1) / get_global_size(0) + 1, first = get_global_id(0) * chunk;
    for (int i = first; i < min(first + chunk, n); i++) out[i] = i;
}

kernel void dot_product_bug(int n, global const float *a, global const float *b,
                            global float *out) {
    float total;
    for (int i = 0; i < n; i++) total += a[i] * b[i];
    *out = total;
}
kernel void dot_product(int n, global const float *a, global const float *b, global float *out) {
    float total = 0;
    for (int i = 0; i < n; i++) total += a[i] * b[i];
    *out = total;
}

kernel void count_odd_bug(global const int *in, global int *out) {
    local int count;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (in[get_global_id(0)] & 1) atomic_inc(&count);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) *out = count;
}
kernel void count_odd(global const int *in, global int *out) {
    local int count;
    if (get_local_id(0) == 0) count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (in[get_global_id(0)] & 1) atomic_inc(&count);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) *out = count;
}

// No branch covers zero.
kernel void signs_bug(global const int *in, global int *out) {
    int direction, i = get_global_id(0);
    if (in[i] > 0) direction = 1;
    if (in[i] < 0) direction = -1;
    out[i] = direction;
}
kernel void signs(global const int *in, global int *out) {
    int direction = 0, i = get_global_id(0);
    if (in[i] > 0) direction = 1;
    if (in[i] < 0) direction = -1;
    out[i] = direction;
}

kernel void parities_bug(int n, global const int *in, global int *out) {
    int counts[2];
    for (int k = 0; k < n; k++) counts[in[k] & 1]++;
    vstore2(vload2(0, counts), 0, out);
}
kernel void parities(int n, global const int *in, global int *out) {
    int counts[2] = {0};
    for (int k = 0; k < n; k++) counts[in[k] & 1]++;
    vstore2(vload2(0, counts), 0, out);
}

// The items past the end leave their slots as they were, and the sum takes every slot.
kernel void group_sum_bug(int n, local int *slots, global const int *in, global int *out) {
    int i = get_local_id(0);
    if (i < n) slots[i] = in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i == 0) *out = slots[0] + slots[1] + slots[2] + slots[3];
}
kernel void group_sum(int n, local int *slots, global const int *in, global int *out) {
    int i = get_local_id(0);
    slots[i] = i < n ? in[i] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i == 0) *out = slots[0] + slots[1] + slots[2] + slots[3];
}

// The table's first element is the base case, which nothing sets.
kernel void factorial_bug(int n, global int *table, global int *out) {
    for (int k = 1; k <= n; k++) table[k] = k * table[k - 1];
    *out = table[n];
}
kernel void factorial(int n, global int *table, global int *out) {
    table[0] = 1;
    for (int k = 1; k <= n; k++) table[k] = k * table[k - 1];
    *out = table[n];
}
