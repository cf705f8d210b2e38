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

// Several items match, and each stores its own index.
kernel void last_match_bug(int key, global const int *in, global int *found) {
    int i = get_global_id(0);
    if (in[i] == key) *found = i;
}
kernel void last_match(int key, global const int *in, global int *found) {
    int i = get_global_id(0);
    if (in[i] == key) atomic_max(found, i);
}

// Each item has a bit of its own, and they share the word.
kernel void pack_bits_bug(global const int *in, global uint *words) {
    int i = get_global_id(0);
    if (in[i]) words[i / 32] |= 1u << i % 32;
}
kernel void pack_bits(global const int *in, global uint *words) {
    int i = get_global_id(0);
    if (in[i]) atomic_or(&words[i / 32], 1u << i % 32);
}

// Every group writes the elements of the first.
kernel void label_groups_bug(global int *out) { out[get_local_id(0)] = get_group_id(0); }
kernel void label_groups(global int *out) { out[get_global_id(0)] = get_group_id(0); }

// A barrier does not wait for other groups.
kernel void next_square_bug(global int *squares, global int *out) {
    int i = get_global_id(0), next = (i + 1) % get_global_size(0);
    squares[i] = i * i;
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[i] = squares[next];
}
kernel void next_square(global int *squares, global int *out) {
    int i = get_global_id(0), next = (i + 1) % get_global_size(0);
    squares[i] = i * i;
    out[i] = next * next;
}

// The caller passes one array as both arguments.
kernel void reverse_into_bug(int n, global int *from, global int *to) {
    int i = get_global_id(0);
    int value = from[n - 1 - i];
    to[i] = value;
}
kernel void reverse_into(int n, global int *from, global int *to) {
    int i = get_global_id(0), j = n - 1 - i;
    if (i > j) return;
    int low = from[i], high = from[j];
    to[i] = high;
    to[j] = low;
}

// The caller passes views that overlap, one element apart.
kernel void move_up_bug(global const int *from, global int *to) {
    int value = from[get_local_id(0)];
    to[get_local_id(0)] = value;
}
kernel void move_up(global const int *from, global int *to) {
    int value = from[get_local_id(0)];
    barrier(CLK_GLOBAL_MEM_FENCE);
    to[get_local_id(0)] = value;
}

// Other items may have counted by the time that the first one clears.
kernel void count_positive_bug(global const int *in, global int *count) {
    if (get_local_id(0) == 0) *count = 0;
    if (in[get_local_id(0)] > 0) atomic_inc(count);
}
kernel void count_positive(global const int *in, global int *count) {
    if (get_local_id(0) == 0) *count = 0;
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (in[get_local_id(0)] > 0) atomic_inc(count);
}

// The counter may have moved again by the time that it is read.
kernel void take_tickets_bug(global int *next, global int *out) {
    atomic_inc(next);
    int ticket = *next - 1;
    out[ticket] = ticket;
}
kernel void take_tickets(global int *next, global int *out) {
    int ticket = atomic_inc(next);
    out[ticket] = ticket;
}

// A group says that it is done before it has stored its part.
kernel void sum_parts_bug(volatile global int *parts, global int *done, global int *out) {
    int group = get_group_id(0), groups = get_num_groups(0);
    bool is_last = atomic_inc(done) == groups - 1;
    parts[group] = group + 1;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    if (!is_last) return;
    *out = 0;
    for (int k = 0; k < groups; k++) *out += parts[k];
}
kernel void sum_parts(volatile global int *parts, global int *done, global int *out) {
    int group = get_group_id(0), groups = get_num_groups(0);
    parts[group] = group + 1;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    bool is_last = atomic_inc(done) == groups - 1;
    if (!is_last) return;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    *out = 0;
    for (int k = 0; k < groups; k++) *out += parts[k];
}
