// Correct kernels that make a meaningless value, and let it change no result.

kernel void unwritten_halo(global const int *in, global int *out) {
    local int tile[6];
    int i = get_local_id(0);
    tile[i + 1] = in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    int left = tile[i], right = tile[i + 2];
    out[i] = select(0, left, i > 0) + right * (i < 3);
}

kernel void partly_filled(int n, global const int *in, global int *out) {
    int values[4], copy[4];
    for (int k = 0; k < n; k++) values[k] = in[k];
    for (int k = 0; k < 4; k++) copy[k] = values[k];
    for (int k = 0; k < n; k++) out[k] = copy[n - 1 - k];
}

// The mask keeps only the bits that were written.
kernel void masked_bits(global int *out) {
    int i = get_global_id(0);
    out[i] = (out[i] & ~0xFF) | (i + 1);
    out[i] &= 0xFF;
}

// With a weight of 0, the output need not have a value.
kernel void unused_old_value(float beta, global float *out) {
    float old = out[get_global_id(0)];
    out[get_global_id(0)] = beta == 0 ? 1 : 1 + beta * old;
}

void split(int value, int *tens, int *ones) {
    *tens = value / 10;
    *ones = value % 10;
}

kernel void written_by_function(global const int *in, global int *out) {
    int tens, ones;
    split(in[0], &tens, &ones);
    out[0] = ones;
    out[1] = tens;
}

// A test of the divisor would be dropped, as compilers assume that it is not 0.
kernel void discarded_quotient(global const int *a, global const int *b, global const int *is_valid,
                               global int *out) {
    int i = get_global_id(0);
    int quotient = a[i] / b[i];
    out[i] = select(-1, quotient, is_valid[i]);
}

kernel void float_division(global const float *in, global int *out) {
    *out = isinf(in[0] / in[1]) != 0;
}
