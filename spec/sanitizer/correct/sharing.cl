// Correct kernels whose items share memory or barriers in ways that look like faults.

kernel void group_returns(int groups, global int *out) {
    local int tile[2];
    if (get_group_id(0) >= groups) return;
    tile[get_local_id(0)] = get_global_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[1 - get_local_id(0)];
}

kernel void returns_after_barriers(global int *out) {
    local int tile[4];
    int i = get_local_id(0);
    tile[i] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i > 1) return;
    out[i] = tile[i + 2];
}

// The condition depends on the item, and holds for none.
kernel void barrier_never_reached(global const int *in, global int *out) {
    int i = get_global_id(0);
    if (in[i] < 0) barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = in[i];
}

// The condition depends on the item, and holds for all.
kernel void barrier_always_reached(global const int *in, global int *out) {
    local int tile[4];
    int i = get_local_id(0);
    tile[i] = in[i];
    if (in[i]) {
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = tile[3 - i];
    }
}

// The count of rounds differs between groups, and the inner loop's between items.
kernel void uneven_loops(global int *out) {
    local int tile[2];
    int i = get_local_id(0), sum = 0;
    for (int pass = 0; pass <= get_group_id(0); pass++) {
        tile[i] = 0;
        for (int k = 0; k < 5; k++) {
            if (k > i) break;
            tile[i]++;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        sum += tile[1 - i];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = sum;
}

void wait_for_all(void) { barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }

kernel void both_fences(global int *scratch, global int *out) {
    local int tile[4];
    int i = get_local_id(0);
    tile[i] = i;
    scratch[i] = 10 * i;
    wait_for_all();
    out[i] = tile[3 - i] + scratch[3 - i];
}

kernel void same_value(global const int *in, global int *found) {
    if (in[get_global_id(0)] > 1) *found = 1;
}

kernel void same_value_read_back(int n, global int *scale, global int *out) {
    local int count;
    count = n;
    *scale = 10;
    out[get_global_id(0)] = count * *scale + get_global_id(0);
}

// Neighbours write the bytes of one word, which is later read whole.
kernel void neighbouring_bytes(global int *out) {
    local int word;
    ((local uchar *)&word)[get_local_id(0)] = 1;
    ((global short *)out)[get_local_id(0)] = 0;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (get_local_id(0) < 2) out[get_local_id(0)] += word;
}

typedef struct {
    int low, high;
} Pair;

kernel void neighbouring_members(global int *out) {
    global Pair *pair = (global Pair *)out + get_global_id(0) / 2;
    if (get_global_id(0) % 2) pair->high = 2;
    else pair->low = 1;
}

// The plain read is only a guess, which the exchange checks.
kernel void float_atomic_add(global const float *in, volatile global float *sum) {
    uint expected, wanted;
    do {
        float old = *sum;
        expected = as_uint(old);
        wanted = as_uint(old + in[get_global_id(0)]);
    } while (atomic_cmpxchg((volatile global uint *)sum, expected, wanted) != expected);
}

// A stale read only costs an atomic that was not needed.
kernel void test_then_max(global const int *in, global int *best) {
    int value = in[get_global_id(0)];
    if (value > *best) atomic_max(best, value);
}

// The order of the output changes from run to run.
kernel void compact(global const int *in, global int *count, global int *out) {
    local int kept, start;
    int value = in[get_global_id(0)], slot;
    if (get_local_id(0) == 0) kept = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (value > 0) slot = atomic_inc(&kept);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) start = atomic_add(count, kept);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (value > 0) out[start + slot] = value;
}

// Only the item that wins the claim writes.
kernel void claim_slots(global int *owners, global int *out) {
    int slot = get_global_id(0) % 2;
    if (atomic_cmpxchg(&owners[slot], 0, get_global_id(0) + 1) == 0) out[slot] += 5;
}

// Every item of the last group reads a part, and one clears the counter for the next launch.
kernel void last_group_done(global const int *in, volatile global int *parts, global int *done,
                            global int *out) {
    local int is_last;
    int i = get_local_id(0), group = get_group_id(0);
    if (i == 0) {
        parts[group] = in[2 * group] + in[2 * group + 1];
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        is_last = atomic_inc(done) == get_num_groups(0) - 1;
        mem_fence(CLK_GLOBAL_MEM_FENCE);
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (!is_last) return;
    atomic_add(out, parts[i]);
    if (i == 0) *done = 0;
}

// One tile arrives while the other is read.
kernel void double_buffered(int tiles, global const int *in, global int *out) {
    local int buffers[2][4];
    int i = get_local_id(0), sum = 0;
    event_t arriving = async_work_group_copy(buffers[0], in, 4, 0);
    for (int t = 0; t < tiles - 1; t++) {
        wait_group_events(1, &arriving);
        arriving = async_work_group_copy(buffers[(t + 1) % 2], in + 4 * (t + 1), 4, 0);
        sum += buffers[t % 2][3 - i];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    wait_group_events(1, &arriving);
    out[i] = sum + buffers[(tiles - 1) % 2][3 - i];
}

// A stride does not reach past the last element, and a copy of nothing touches nothing.
kernel void copies_at_the_edge(global const int *in, global int *out) {
    local int column[3];
    event_t copied = async_work_group_strided_copy(column, in + 1, 3, 2, 0);
    copied = async_work_group_copy(column + 3, in + 6, 0, copied);
    wait_group_events(1, &copied);
    barrier(CLK_LOCAL_MEM_FENCE);
    copied = async_work_group_copy(out, column, 3, 0);
    wait_group_events(1, &copied);
}

kernel void add(global const int *a, global const int *b, global int *out) {
    int i = get_global_id(0);
    out[i] = a[i] + b[i];
}
