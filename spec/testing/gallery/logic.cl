// Kernels that are wrong for some inputs only. NAME_bug has one fault, and NAME is its fixed twin.

kernel void midpoint_bug(global const int *a, global const int *b, global int *out) {
    int i = get_global_id(0);
    out[i] = (a[i] + b[i]) >> 1;
}
kernel void midpoint(global const int *a, global const int *b, global int *out) {
    int i = get_global_id(0);
    out[i] = hadd(a[i], b[i]);
}

kernel void largest_bug(int n, global const int *in, global int *out) {
    int best = 0;
    for (int i = 0; i < n; i++) best = max(best, in[i]);
    *out = best;
}
kernel void largest(int n, global const int *in, global int *out) {
    int best = INT_MIN;
    for (int i = 0; i < n; i++) best = max(best, in[i]);
    *out = best;
}

// Halving only reaches every element when their count is a power of two.
kernel void tree_sum_bug(int n, global int *x) {
    for (int left = n; left > 1; left /= 2)
        for (int i = 0; i < left / 2; i++) x[i] += x[i + left / 2];
}
kernel void tree_sum(int n, global int *x) {
    for (int left = n; left > 1; left = (left + 1) / 2)
        for (int i = 0; i < left / 2; i++) x[i] += x[i + (left + 1) / 2];
}

// An odd count steps over 0. `volatile` keeps the compiler from dropping the loop.
kernel void count_down_bug(volatile global ulong *left) {
    while (*left != 0) *left -= 2;
}
kernel void count_down(volatile global ulong *left) {
    while (*left > 1) *left -= 2;
}
