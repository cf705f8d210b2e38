/* Scans each contiguous row of `length` elements on a GPU. A group takes one tile of the flat
 * array, wherever rows start in it, and an item one run of the tile.
 *
 * What comes before a tile is read from a board with several levels. Level 0 has the total of each
 * tile, level 1 that of each GROUP tiles, and so on; a total only covers the last row that reaches
 * into its part of the array. A tile folds fewer than GROUP totals of each level, always in the
 * same order, so floats round the same way in every run.
 *
 * With ONE_PASS, tiles post totals as they go and wait for those of earlier tiles. Otherwise,
 * post_tiles and post_level fill the board first.
 *
 * clua.algorithms.scan writes Value, combine, and the functions that read and write memory. */
#define TILE (GROUP * RUN)
#define WORDS ((sizeof(Value) + 3) / 4)

/* A value that may be missing, for operations that have no identity. */
typedef struct {
    Value value;
    bool exists;
} Maybe;

INLINE Maybe just(Value value) {
    Maybe maybe = {value, true};
    return maybe;
}

INLINE Maybe nothing(void) {
    Maybe maybe = {(Value)(0), false};
    return maybe;
}

INLINE Maybe after(Maybe earlier, Value later) {
    return just(earlier.exists ? combine(earlier.value, later) : later);
}

/* Each 32 bits of a total go with their own flag in one word, so no fence is needed. */
typedef union {
    uint words[WORDS];
    Value value;
} Words;

INLINE void post(volatile global ulong *board, long slot, Value value) {
    Words parts = {{0}};
    parts.value = value;
    UNROLL for (int i = 0; i < WORDS; i++) board[slot * WORDS + i] = 1UL << 32 | parts.words[i];
}

INLINE Value await(volatile global ulong *board, long slot) {
    Words parts;
    UNROLL for (int i = 0; i < WORDS; i++) {
        ulong word;
        do word = board[slot * WORDS + i];
        while (!(word >> 32));
        parts.words[i] = (uint)word;
    }
    return parts.value;
}

/* Folds into each item's value those of the `reach` items before it, and leaves all in `shared`. */
INLINE Value scan_group(local Value *shared, Value value, int reach) {
    const int item = get_local_id(0);
#ifdef HAS_WARPS
    const int lane = item % WARP;
    UNROLL for (int distance = 1; distance < WARP; distance *= 2) {
        Words parts = {{0}};
        parts.value = value;
        UNROLL for (int i = 0; i < WORDS; i++) parts.words[i] = warp_up(parts.words[i], distance);
        if (distance <= min(reach, lane)) value = combine(parts.value, value);
    }
    sync_group();
    shared[item] = value;
    sync_group();
    for (int last = item - lane - 1; last >= 0 && last >= item - reach; last -= WARP)
        value = combine(shared[last], value);
#else
    for (int distance = 1; distance < GROUP; distance *= 2) {
        sync_group();
        shared[item] = value;
        sync_group();
        if (distance <= min(reach, item)) value = combine(shared[item - distance], value);
    }
#endif
    sync_group();
    shared[item] = value;
    sync_group();
    return value;
}

/* The fold of the slots from `first` up to `stop`, which are at most GROUP. */
INLINE Value fold_slots(local Value *shared, volatile global ulong *board, long first, long stop) {
    const int item = get_local_id(0), count = stop - first;
    scan_group(shared, item < count ? await(board, first + item) : (Value)(0),
               item < count ? item : 0);
    return shared[count - 1];
}

/* The tile in which the row of element `at` starts. */
INLINE long first_tile_of_row(long at, long length) { return (at - at % length) / TILE; }

/* The fold of what the tile's first row has before the tile. With ONE_PASS this posts the totals
 * that end with this tile, each before waiting for the level above, so no chain of waits forms. */
INLINE Maybe look_back(local Value *shared, volatile global ulong *board, long tile, long tiles,
                       long length, long column, Value total) {
    const bool is_one_row = column + TILE <= length;
    long first = (tile * TILE - column) / TILE, level = 0;
    bool posts = ONE_PASS;
    Maybe carry = nothing();
    for (; posts || first < tile; first /= GROUP, tile /= GROUP) {
        if (posts && get_local_id(0) == 0) post(board, level + tile, total);
        posts = posts && tile % GROUP == GROUP - 1;
        const long from = max(first, tile - tile % GROUP);
        if (from < tile) {
            const Value part = fold_slots(shared, board, level + from, level + tile);
            carry = just(carry.exists ? combine(part, carry.value) : part);
            if (is_one_row) total = combine(part, total);
        }
        level += tiles;
        tiles /= GROUP;
    }
    return carry;
}

/* Where an item's run lies. Runs are odd in length, which spreads them over the memory banks. */
typedef struct {
    local Value *values;
    int count;
    int first_row; /* how many elements are left of the row in which it starts */
    int length;    /* of a row, unless that is longer than a run */
    int behind;    /* how many elements of that row lie before the run, up to a tile */
} Run;

INLINE Run find_run(local Value *values, int count, long length, long column) {
    const int start = get_local_id(0) * RUN;
    long behind = column + start;
    if (behind >= length) behind = length > TILE ? behind - length : (uint)behind % (uint)length;
    Run run = {values + start, clamp(count - start, 0, RUN), min(length - behind, (long)RUN + 1),
               min(length, (long)RUN + 1), min(behind, (long)TILE + 1)};
    return run;
}

/* Loads the tile and scans each run by itself. Then `shared` gets, for each item, the fold of the
 * row in which its run ends, as far as that lies in the tile. */
INLINE void scan_runs(local Value *values, local Value *shared, global const void *in, long start,
                      int count, Run run) {
    Value loaded[RUN];
    UNROLL for (int i = 0; i < RUN; i++) {
        const int at = i * GROUP + get_local_id(0);
        loaded[i] = at < count ? read_input(in, start + at) : (Value)(0);
    }
    UNROLL for (int i = 0; i < RUN; i++) values[i * GROUP + get_local_id(0)] = loaded[i];
    sync_group();
    Value total = run.values[0];
    int row_end = run.first_row;
    UNROLL for (int i = 1; i < RUN; i++) {
        if (i == row_end) total = run.values[i], row_end += run.length;
        else if (i < run.count) run.values[i] = total = combine(total, run.values[i]);
    }
    const bool continues = run.count > 0 && run.first_row >= RUN;
    scan_group(shared, total, continues ? (run.behind + RUN - 1) / RUN : 0);
}

KERNEL scan_tiles(global void *restrict out, global const void *restrict in, global ulong *board,
                  long size, long length) {
    local Value values[TILE], shared[GROUP];
    const int item = get_local_id(0);
#if ONE_PASS
    /* Groups may start in any order, so they take tiles in the order in which they do start. */
    local uint ticket;
    if (item == 0) ticket = get_num_groups(0) > 1 ? atomic_inc((global uint *)board) : 0;
    sync_group();
    const long tile = ticket;
#else
    const long tile = get_group_id(0);
#endif
    const long start = tile * TILE, column = length == size ? start : start % length;
    const int count = min(size - start, (long)TILE);
    const Run run = find_run(values, count, length, column);
    scan_runs(values, shared, in, start, count, run);

    const Value in_tile = shared[max(item - 1, 0)];
    Maybe carry =
        look_back(shared, board + 1, tile, get_num_groups(0), length, column, shared[GROUP - 1]);
    carry.exists &= run.behind > item * RUN;
    if (item > 0 && run.behind > 0 && run.count > 0) carry = after(carry, in_tile);
    const int carried = carry.exists ? min(run.first_row, run.count) : 0;
    UNROLL for (int i = 0; i < RUN; i++) {
        if (i < carried) run.values[i] = combine(carry.value, run.values[i]);
    }
    sync_group();
    UNROLL for (int i = 0; i < RUN; i++) {
        const int at = i * GROUP + item;
        if (at < count) write_output(out, start + at, values[at]);
    }
}

#if !ONE_PASS
/* For every tile but the last, so each is whole. */
KERNEL post_tiles(global const void *in, global ulong *board, long length) {
    local Value values[TILE], shared[GROUP];
    const long tile = get_group_id(0);
    const Run run = find_run(values, TILE, length, tile * TILE % length);
    scan_runs(values, shared, in, tile * TILE, TILE, run);
    if (get_local_id(0) == 0) post(board + 1, tile, shared[GROUP - 1]);
}

/* Fills the level after the one that starts at slot `level`, whose `slots` cover `span` tiles each.
 */
KERNEL post_level(global ulong *board, long level, long slots, long span, long length) {
    local Value shared[GROUP];
    const long stop = (get_group_id(0) + 1) * GROUP;
    const long first = max(first_tile_of_row(stop * span * TILE - 1, length) / span, stop - GROUP);
    const Value total = fold_slots(shared, board + 1, level + first, level + stop);
    if (get_local_id(0) == 0) post(board + 1, level + slots + get_group_id(0), total);
}
#endif
