// Kernels that reach outside their buffers. NAME_bug has one fault, and NAME is its fixed twin.

// The range is rounded up to whole groups, so the last group has items to spare.
kernel void saxpy_bug(int n, float a, global const float *x, global float *y) {
    int i = get_global_id(0);
    y[i] = a * x[i] + y[i];
}
kernel void saxpy(int n, float a, global const float *x, global float *y) {
    int i = get_global_id(0);
    if (i < n) y[i] = a * x[i] + y[i];
}

kernel void copy_bytes_bug(int n, global const uchar *in, global uchar *out) {
    int i = get_global_id(0);
    if (i <= n) out[i] = in[i];
}
kernel void copy_bytes(int n, global const uchar *in, global uchar *out) {
    int i = get_global_id(0);
    if (i < n) out[i] = in[i];
}

kernel void shift_left_bug(global const int *in, global int *out) {
    int i = get_global_id(0);
    out[i - 1] = in[i];
}
kernel void shift_left(global const int *in, global int *out) {
    int i = get_global_id(0);
    if (i > 0) out[i - 1] = in[i];
}

kernel void difference_bug(int n, global const float *in, global float *out) {
    int i = get_global_id(0);
    out[i] = in[i + 1] - in[i];
}
kernel void difference(int n, global const float *in, global float *out) {
    int i = get_global_id(0);
    out[i] = in[min(i + 1, n - 1)] - in[i];
}

kernel void halve_bug(int n, global float *x) {
    int i = get_global_id(0);
    vstore4(vload4(i, x) * 0.5f, i, x);
}
kernel void halve(int n, global float *x) {
    int i = get_global_id(0);
    for (int k = 4 * i; k < min(4 * i + 4, n); k++) x[k] *= 0.5f;
}

kernel void transpose_bug(int rows, int columns, global const int *in, global int *out) {
    int row = get_global_id(0), column = get_global_id(1);
    out[column * columns + row] = in[row * columns + column];
}
kernel void transpose(int rows, int columns, global const int *in, global int *out) {
    int row = get_global_id(0), column = get_global_id(1);
    out[column * rows + row] = in[row * columns + column];
}

// A value of exactly 1 has no bin of its own.
kernel void histogram_bug(int bins, global const float *x, global int *counts) {
    atomic_inc(&counts[(int)(x[get_global_id(0)] * bins)]);
}
kernel void histogram(int bins, global const float *x, global int *counts) {
    atomic_inc(&counts[min((int)(x[get_global_id(0)] * bins), bins - 1)]);
}

// The pitch counts bytes, not elements.
kernel void mark_row_bug(int pitch_bytes, int row, global float *image) {
    image[row * pitch_bytes] = 1;
}
kernel void mark_row(int pitch_bytes, int row, global float *image) {
    image[row * pitch_bytes / (int)sizeof(float)] = 1;
}

// An unsigned 0 minus 1 is four thousand million.
kernel void previous_bug(global const int *in, global int *out) {
    uint i = get_global_id(0);
    out[i] = in[max(i - 1, 0u)];
}
kernel void previous(global const int *in, global int *out) {
    uint i = get_global_id(0);
    out[i] = in[max(i, 1u) - 1];
}

kernel void normalise_bug(global float *weights, global float *out) {
    int i = get_global_id(0);
    out[i] = weights[i] /= 4;
}
kernel void normalise(global float *weights, global float *out) {
    int i = get_global_id(0);
    out[i] = weights[i] / 4;
}

kernel void rectify_bug(global const float *in, global float *out) {
    global float *value = (global float *)in + get_global_id(0);
    out[get_global_id(0)] = *value = fmax(*value, 0);
}
kernel void rectify(global const float *in, global float *out) {
    out[get_global_id(0)] = fmax(in[get_global_id(0)], 0);
}

// The stray value is multiplied away, so the result is right.
kernel void masked_sum_bug(int n, global const int *in, global int *out) {
    int total = 0;
    for (int i = 0; i < 8; i++) total += in[i] * (i < n);
    *out = total;
}
kernel void masked_sum(int n, global const int *in, global int *out) {
    int total = 0;
    for (int i = 0; i < n; i++) total += in[i];
    *out = total;
}
