// Kernels that overrun constant, local or private memory, or a view. NAME_bug has one fault, and
// NAME is its fixed twin.

// A polynomial with n terms has degree n - 1.
kernel void polynomial_bug(int n, constant int *terms, global int *out) {
    int x = get_global_id(0), value = 0;
    for (int k = n; k >= 0; k--) value = value * x + terms[k];
    out[x] = value;
}
kernel void polynomial(int n, constant int *terms, global int *out) {
    int x = get_global_id(0), value = 0;
    for (int k = n - 1; k >= 0; k--) value = value * x + terms[k];
    out[x] = value;
}

constant int days[12] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};

// Months count from 1.
kernel void month_lengths_bug(global const int *months, global int *out) {
    out[get_global_id(0)] = days[months[get_global_id(0)]];
}
kernel void month_lengths(global const int *months, global int *out) {
    out[get_global_id(0)] = days[months[get_global_id(0)] - 1];
}

// The tile has no room for the halo.
kernel void pair_sums_bug(global const int *in, global int *out) {
    local int tile[4];
    for (int k = get_local_id(0); k < 5; k += 4) tile[k] = in[k];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_local_id(0)] = tile[get_local_id(0)] + tile[get_local_id(0) + 1];
}
kernel void pair_sums(global const int *in, global int *out) {
    local int tile[5];
    for (int k = get_local_id(0); k < 5; k += 4) tile[k] = in[k];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_local_id(0)] = tile[get_local_id(0)] + tile[get_local_id(0) + 1];
}

kernel void add_left_bug(global const int *in, global int *out) {
    local int tile[4];
    int i = get_local_id(0);
    tile[i] = in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = tile[i] + tile[i - 1];
}
kernel void add_left(global const int *in, global int *out) {
    local int tile[4];
    int i = get_local_id(0);
    tile[i] = in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = tile[i] + (i > 0 ? tile[i - 1] : 0);
}

// The global index fits the scratch memory in the first group only.
kernel void group_ends_bug(local int *scratch, global const int *in, global int *out) {
    scratch[get_global_id(0)] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) out[get_group_id(0)] = scratch[get_local_size(0) - 1];
}
kernel void group_ends(local int *scratch, global const int *in, global int *out) {
    scratch[get_local_id(0)] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) out[get_group_id(0)] = scratch[get_local_size(0) - 1];
}

// The tile has the shape of the output, and is filled in that of the input.
kernel void turn_tile_bug(global const int *in, global int *out) {
    local int tile[2][4];
    int x = get_local_id(0), y = get_local_id(1), i = 2 * y + x;
    tile[y][x] = in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = tile[i % 4][i / 4];
}
kernel void turn_tile(global const int *in, global int *out) {
    local int tile[4][2];
    int x = get_local_id(0), y = get_local_id(1), i = 2 * y + x;
    tile[y][x] = in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = tile[i % 4][i / 4];
}

// The largest numbers have ten digits.
kernel void digit_sum_bug(uint number, global int *out) {
    uchar digits[9];
    int count = 0, sum = 0;
    for (; number > 0; number /= 10) digits[count++] = number % 10;
    while (count > 0) sum += digits[--count];
    *out = sum;
}
kernel void digit_sum(uint number, global int *out) {
    uchar digits[10];
    int count = 0, sum = 0;
    for (; number > 0; number /= 10) digits[count++] = number % 10;
    while (count > 0) sum += digits[--count];
    *out = sum;
}

int count_rises(const int *window, int pairs) {
    int rises = 0;
    for (int k = 0; k < pairs; k++) rises += window[k + 1] > window[k];
    return rises;
}

// Three values make two pairs.
kernel void rises_bug(global const int *in, global int *out) {
    int window[3] = {in[0], in[1], in[2]};
    *out = count_rises(window, 3);
}
kernel void rises(global const int *in, global int *out) {
    int window[3] = {in[0], in[1], in[2]};
    *out = count_rises(window, 2);
}

// The argument is one row of a matrix, so the stray write lands in the next.
kernel void clear_row_bug(int width, global int *row) {
    if (get_global_id(0) <= width) row[get_global_id(0)] = 0;
}
kernel void clear_row(int width, global int *row) {
    if (get_global_id(0) < width) row[get_global_id(0)] = 0;
}

// The views overlap, so what follows the first is an element of the second.
kernel void lagged_bug(int n, global const int *early, global const int *late, global int *out) {
    *out = 0;
    for (int k = 1; k <= n; k++) *out += early[k] * late[k - 1];
}
kernel void lagged(int n, global const int *early, global const int *late, global int *out) {
    *out = 0;
    for (int k = 1; k <= n; k++) *out += early[k - 1] * late[k - 1];
}

// The views overlap, so what precedes the second is an element of the first.
kernel void mark_tail_bug(global const int *whole, global int *tail) {
    for (int k = 0; k < 2; k++) tail[k - 1] = whole[0];
}
kernel void mark_tail(global const int *whole, global int *tail) {
    for (int k = 0; k < 2; k++) tail[k] = whole[0];
}
