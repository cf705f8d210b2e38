// Kernels that divide an integer by zero. NAME_bug has one fault, and NAME is its fixed twin.

// A cluster may be empty.
kernel void means_bug(global const int *sums, global const int *counts, global int *out) {
    int i = get_global_id(0);
    out[i] = sums[i] / counts[i];
}
kernel void means(global const int *sums, global const int *counts, global int *out) {
    int i = get_global_id(0);
    out[i] = sums[i] / max(counts[i], 1);
}

// A period of 0 stands for no wrapping.
kernel void wrap_bug(uint period, global uint *x) { x[get_global_id(0)] %= period; }
kernel void wrap(uint period, global uint *x) {
    if (period > 0) x[get_global_id(0)] %= period;
}

// The picture is flat along one axis, so one lane divides by zero.
kernel void to_percent_bug(int2 extent, global const int *in, global int *out) {
    vstore2(100 * vload2(0, in) / extent, 0, out);
}
kernel void to_percent(int2 extent, global const int *in, global int *out) {
    vstore2(100 * vload2(0, in) / max(extent, 1), 0, out);
}
