// Kernels with a barrier that only some items reach. NAME_bug has one fault, and NAME is its fixed
// twin.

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

// The items that have nothing to add skip the barrier too.
kernel void halving_sum_bug(global int *x) {
    int i = get_local_id(0);
    for (int gap = 2; gap > 0; gap /= 2) {
        if (i < gap) {
            x[i] += x[i + gap];
            barrier(CLK_GLOBAL_MEM_FENCE);
        }
    }
}
kernel void halving_sum(global int *x) {
    int i = get_local_id(0);
    for (int gap = 2; gap > 0; gap /= 2) {
        if (i < gap) x[i] += x[i + gap];
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}

// Each item reaches a barrier, and it is not the same one.
kernel void hand_over_bug(global const int *in, global int *out) {
    local int message;
    if (get_local_id(0) == 0) {
        message = in[0];
        barrier(CLK_LOCAL_MEM_FENCE);
    } else {
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_local_id(0) - 1] = message;
    }
}
kernel void hand_over(global const int *in, global int *out) {
    local int message;
    if (get_local_id(0) == 0) message = in[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) != 0) out[get_local_id(0) - 1] = message;
}

// The count is no multiple of the group, so some items go round once more than others.
kernel void strided_copy_bug(int n, global const int *in, global int *out) {
    for (int k = get_local_id(0); k < n; k += 4) {
        out[k] = in[k];
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}
kernel void strided_copy(int n, global const int *in, global int *out) {
    for (int first = 0; first < n; first += 4) {
        int k = first + get_local_id(0);
        if (k < n) out[k] = in[k];
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}

// Each item leaves the loop when its own value has settled.
kernel void settle_bug(global int *x) {
    for (int pass = 0; pass < 3; pass++) {
        if (x[get_local_id(0)] <= 1) break;
        x[get_local_id(0)] /= 2;
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}
kernel void settle(global int *x) {
    for (int pass = 0; pass < 3; pass++) {
        if (x[get_local_id(0)] > 1) x[get_local_id(0)] /= 2;
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}

int from_first_item(local int *slot, int value) {
    if (get_local_id(0) == 0) *slot = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    return *slot;
}

// The call does not show that it holds a barrier.
kernel void add_first_bug(int n, global const int *in, global int *out) {
    local int slot;
    int i = get_local_id(0);
    if (i < n) out[i] = in[i] + from_first_item(&slot, in[i]);
}
kernel void add_first(int n, global const int *in, global int *out) {
    local int slot;
    int i = get_local_id(0);
    int first = from_first_item(&slot, in[min(i, n - 1)]);
    if (i < n) out[i] = in[i] + first;
}
