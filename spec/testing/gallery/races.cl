// Kernels whose items get in each other's way. NAME_bug has one fault, and NAME is its fixed twin.

kernel void total_bug(global const int *in, global int *sum) { *sum += in[get_global_id(0)]; }
kernel void total(global const int *in, global int *sum) { atomic_add(sum, in[get_global_id(0)]); }

kernel void reverse_bug(global int *x) {
    local int tile[4];
    int i = get_local_id(0);
    tile[i] = x[i];
    x[i] = tile[3 - i];
}
kernel void reverse(global int *x) {
    local int tile[4];
    int i = get_local_id(0);
    tile[i] = x[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[i] = tile[3 - i];
}

kernel void smooth_bug(int n, global float *x, global float *out) {
    int i = get_global_id(0);
    out[i] = x[i] = (x[i] + x[(i + 1) % n]) / 2;
}
kernel void smooth(int n, global float *x, global float *out) {
    int i = get_global_id(0);
    out[i] = (x[i] + x[(i + 1) % n]) / 2;
}

// The items past the end leave before the barrier.
kernel void subtract_first_bug(int n, global const int *in, global int *out) {
    local int first;
    int i = get_local_id(0);
    if (i >= n) return;
    if (i == 0) first = in[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = in[i] - first;
}
kernel void subtract_first(int n, global const int *in, global int *out) {
    local int first;
    int i = get_local_id(0);
    if (i == 0) first = in[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < n) out[i] = in[i] - first;
}

// The barrier orders local memory, and the data is global.
kernel void rotate_left_bug(global int *scratch, global int *out) {
    int i = get_local_id(0);
    scratch[i] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = scratch[(i + 1) % 4];
}
kernel void rotate_left(global int *scratch, global int *out) {
    int i = get_local_id(0);
    scratch[i] = i;
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[i] = scratch[(i + 1) % 4];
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
