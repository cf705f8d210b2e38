// Correct kernels whose pointers are hard to follow, or look out of bounds and are not.

kernel void past_the_end(int n, global const int *in, global int *out) {
    global const int *end = &in[n];
    *out = 0;
    for (global const int *p = in; p != end; p++) *out += *p;
    *out += 100 * end[-1] + 1000 * (&*end - in);
}

// Ported code often counts from 1.
kernel void before_the_start(int n, global const int *in, global int *out) {
    global const int *from_one = in - 1;
    int k = 0;
    for (global const int *p = from_one + n; p > from_one; p--) out[k++] = *p + from_one[1];
}

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

kernel void only_measured(global const int4 *in, global int *out) {
    int table[5], i = 0;
    global int *nothing = 0;
    __typeof__(in[1000].x + 0) first = in[0].x;
    out[0] = sizeof(in[1000]) + sizeof *nothing + sizeof table[i++];
    out[1] = vec_step(in[-1]);
    out[2] = COUNT_OF(table);
    out[3] = first + i;
}

int count_call(int *calls) { return (*calls)++; }

kernel void side_effects(global const int *in, global int *out) {
    global int *p = out;
    int i = 0, calls = 0;
    *p++ = in[i++];
    *p++ = in[++i];
    out[count_call(&calls)] += 10;
    out[count_call(&calls)]++;
    *p = (i++, in[i]);
    --*p++;
    vstore2((int2)(i, calls), 0, p++);
    atomic_add(++p, in[i--]);
    p[1] = i;
}

kernel void short_circuits(int n, global const int *in, global int *out) {
    int i = get_global_id(0);
    global const int *optional = n > 100 ? in : 0;
    out[i] = (i < n && in[i] > 1) + 10 * (i >= n || in[i] > 2) + (optional ? *optional : 100);
}

kernel void chosen_pointer(global const int *few, global const int *many, global int *out) {
    int i = get_global_id(0);
    out[i] = (i < 2 ? few : many)[i] + *(i == 0 ? many + 3 : &few[1]);
}

kernel void ping_pong(local int *back, global const int *in, global int *out) {
    local int front[4];
    local int *from = front, *to = back;
    int i = get_local_id(0);
    from[i] = in[i];
    for (int gap = 1; gap < 4; gap *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        to[i] = from[i] + (i >= gap ? from[i - gap] : 0);
        local int *kept = from;
        from = to;
        to = kept;
    }
    out[i] = from[i];
}

typedef struct {
    global const int *data;
    int length;
} Slice;

Slice drop_first(Slice slice) {
    slice.data++;
    slice.length--;
    return slice;
}

kernel void stored_pointers(global const int *few, global const int *many, global int *out) {
    Slice slices[2] = {{few, 2}, {many, 4}};
    global int *targets[2] = {out + 1, out};
    for (int k = 0; k < 2; k++) {
        Slice rest = drop_first(slices[k]);
        *targets[k] = rest.data[rest.length - 1];
    }
}

int take(global const int **cursor) { return *(*cursor)++; }
void point_at(global const int **cursor, global const int *target) { *cursor = target; }

// A function moves the pointer to another buffer, where no assignment to it shows.
kernel void pointer_to_pointer(global const int *few, global const int *many, global int *out) {
    global const int *cursor = few;
    out[0] = take(&cursor);
    out[1] = take(&cursor);
    point_at(&cursor, many);
    out[2] = cursor[3];
}

kernel void through_integers(global const int *in, global int *out) {
    uintptr_t address = (uintptr_t)in + 1;
    global const int *aligned = (global const int *)((address + 15) & ~(uintptr_t)15);
    uintptr_t tagged = (uintptr_t)out | 1;
    *(global int *)(tagged & ~(uintptr_t)3) = *aligned;
    out[1] = *(global const int *)((global const char *)(global const void *)in + 8);
}

// A pointer to the first element walks every row.
kernel void flattened(global int *out) {
    local int tile[2][2];
    int grid[2][3], i = get_local_id(0);
    int *cells = (int *)grid, (*rows)[3] = grid;
    for (int k = 0; k < 6; k++) cells[k] = k + 1;
    (&tile[0][0])[i] = cells[i + 2];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = tile[i / 2][i % 2] + 10 * rows[1][0];
}

kernel void index_first(global const int *in, global int *out) {
    int i = get_global_id(0);
    i[out] = (i + 1)[in - 1] + *(1 + in) + (*&in)[0];
}

typedef struct {
    int length;
    int items[1];
} Message;

// C before 1999 spells an array of any length in this way.
kernel void trailing_array(global const int *in, global int *out) {
    global const Message *message = (global const Message *)in;
    for (int k = 0; k < message->length; k++) out[k] = message->items[k];
}

typedef struct {
    int key;
    int links[2];
} Entry;

kernel void enclosing_struct(global const int *in, global int *out) {
    global const int *links = ((global const Entry *)in)[1].links;
    global const Entry *entry = (global const Entry *)((global const char *)links - sizeof(int));
    *out = entry->key + entry[-1].links[1];
}

// One block of local memory is cut into arrays of different types.
kernel void carved_scratch(local int *scratch, global int *out) {
    local float *weights = (local float *)(scratch + 4);
    local uchar *flags = (local uchar *)(weights + 4);
    int i = get_local_id(0);
    scratch[i] = i;
    weights[i] = 10 * i;
    flags[i] = i & 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = scratch[3 - i] + (int)weights[3 - i] + 100 * flags[3 - i];
}

// These need the alignment of an element only, and three lanes take three elements.
kernel void unaligned_vectors(global const int *in, global int *out) {
    vstore3(vload3(1, in + 1) + vload4(0, in + 3).xyz, 0, out + 1);
    out[0] = 0;
}

kernel void cast_away_const(global const int *in, global int *out) {
    global int *readable = (global int *)in;
    global const int *view = out;
    prefetch(in, 1000);
    *(global int *)view = readable[1];
}
