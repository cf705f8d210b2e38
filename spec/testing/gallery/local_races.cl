// Kernels whose items get in each other's way in local memory. NAME_bug has one fault, and NAME is
// its fixed twin.

// Every item offers itself as the leader.
kernel void elect_bug(global int *out) {
    local int leader;
    leader = get_global_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = leader;
}
kernel void elect(global int *out) {
    local int leader;
    if (get_local_id(0) == 0) leader = get_global_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = leader;
}

// A fast item loads the next tile while a slow one still reads this one.
kernel void tile_sums_bug(int tiles, global const int *in, global int *out) {
    local int tile[4];
    int i = get_local_id(0), sum = 0;
    for (int t = 0; t < tiles; t++) {
        tile[i] = in[4 * t + i];
        barrier(CLK_LOCAL_MEM_FENCE);
        sum += tile[3 - i];
    }
    out[i] = sum;
}
kernel void tile_sums(int tiles, global const int *in, global int *out) {
    local int tile[4];
    int i = get_local_id(0), sum = 0;
    for (int t = 0; t < tiles; t++) {
        tile[i] = in[4 * t + i];
        barrier(CLK_LOCAL_MEM_FENCE);
        sum += tile[3 - i];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[i] = sum;
}

// The barrier orders global memory, and the data is local.
kernel void rotate_right_bug(local int *ring, global const int *in, global int *out) {
    int i = get_local_id(0);
    ring[i] = in[i];
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[i] = ring[(i + 3) % 4];
}
kernel void rotate_right(local int *ring, global const int *in, global int *out) {
    int i = get_local_id(0);
    ring[i] = in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = ring[(i + 3) % 4];
}

// A fence orders one item's accesses, and waits for no other item.
kernel void broadcast_bug(global const int *in, global int *out) {
    local int scale;
    if (get_local_id(0) == 0) scale = in[0];
    mem_fence(CLK_LOCAL_MEM_FENCE);
    out[get_local_id(0)] = scale * in[get_local_id(0)];
}
kernel void broadcast(global const int *in, global int *out) {
    local int scale;
    if (get_local_id(0) == 0) scale = in[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_local_id(0)] = scale * in[get_local_id(0)];
}

// An item reads an element that its neighbour updates in the same step.
kernel void prefix_sums_bug(global const int *in, global int *out) {
    local int sums[4];
    int i = get_local_id(0);
    sums[i] = in[i];
    for (int gap = 1; gap < 4; gap *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int left = i >= gap ? sums[i - gap] : 0;
        sums[i] += left;
    }
    out[i] = sums[i];
}
kernel void prefix_sums(global const int *in, global int *out) {
    local int sums[4];
    int i = get_local_id(0);
    sums[i] = in[i];
    for (int gap = 1; gap < 4; gap *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int left = i >= gap ? sums[i - gap] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[i] += left;
    }
    out[i] = sums[i];
}

void fold(volatile local int *sums, int i, int gap) {
    if (i < gap) sums[i] += sums[i + gap];
}

// The last steps count on the items running in lockstep.
kernel void warp_sum_bug(global const int *in, global int *out) {
    local int sums[4];
    int i = get_local_id(0);
    sums[i] = in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    fold(sums, i, 2);
    fold(sums, i, 1);
    if (i == 0) *out = sums[0];
}
kernel void warp_sum(global const int *in, global int *out) {
    local int sums[4];
    int i = get_local_id(0);
    sums[i] = in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    fold(sums, i, 2);
    barrier(CLK_LOCAL_MEM_FENCE);
    fold(sums, i, 1);
    if (i == 0) *out = sums[0];
}

// The bins are read while other items still count.
kernel void tally_bug(global const int *in, global int *out) {
    local int bins[4];
    int i = get_local_id(0);
    bins[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&bins[in[i]]);
    out[i] = bins[i];
}
kernel void tally(global const int *in, global int *out) {
    local int bins[4];
    int i = get_local_id(0);
    bins[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&bins[in[i]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = bins[i];
}

// The tile is read before the copy is known to have arrived.
kernel void copy_reversed_bug(global const int *in, global int *out) {
    local int tile[4];
    event_t copied = async_work_group_copy(tile, in, 4, 0);
    out[get_local_id(0)] = tile[3 - get_local_id(0)];
}
kernel void copy_reversed(global const int *in, global int *out) {
    local int tile[4];
    event_t copied = async_work_group_copy(tile, in, 4, 0);
    wait_group_events(1, &copied);
    out[get_local_id(0)] = tile[3 - get_local_id(0)];
}
