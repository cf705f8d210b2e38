/* A stable sort for GPUs, of long rows. Each DIGIT_BITS of the key take a pass: count_digits, a
 * scan of the counts down the tiles of each row, and move_digits. No group waits for another. */
#define TILE (GROUP * ITEMS)
#define DIGITS (1 << DIGIT_BITS) /* at least GROUP */
#define WARPS (GROUP / WARP)
#define EACH_DIGIT(digit) for (int digit = get_local_id(0); digit < DIGITS; digit += GROUP)

INLINE uint digit_of(KEY bits, KEY flip, int shift) {
    return (uint)(key_of(bits, flip) >> shift) % DIGITS;
}

typedef struct {
    uint number;   /* in its row */
    long row;      /* where that starts */
    long position; /* in its row */
    int count;
} Tile;

INLINE Tile own_tile(long length, uint tiles) {
    const uint row = (uint)get_group_id(0) / tiles, number = (uint)get_group_id(0) - row * tiles;
    const long position = (long)number * TILE;
    Tile tile = {number, row * length, position, min(length - position, (long)TILE)};
    return tile;
}

/* Counts, for each tile and digit, the elements with that digit or a lower one. */
KERNEL count_digits(global COUNT *counts, global const void *in, long length, uint tiles, int shift,
                    KEY flip) {
    local uint histogram[DIGITS], sums[GROUP];
    const Tile tile = own_tile(length, tiles);
    const int item = get_local_id(0);
    global const KEY *source = (global const KEY *)in + tile.row + tile.position + item;
    KEY bits[ITEMS];
    UNROLL for (int i = 0; i < ITEMS; i++) {
        bits[i] = i * GROUP < tile.count - item ? source[i * GROUP] : 0;
    }
    EACH_DIGIT(digit) histogram[digit] = 0;
    sync_group();
    UNROLL for (int i = 0; i < ITEMS; i++) {
        if (i * GROUP < tile.count - item) atomic_inc(&histogram[digit_of(bits[i], flip, shift)]);
    }
    sync_group();
    const int first = item * (DIGITS / GROUP), stop = first + DIGITS / GROUP;
    uint own = 0;
    for (int digit = first; digit < stop; digit++) own += histogram[digit];
    uint total = sum_so_far(sums, own) - own;
    for (int digit = first; digit < stop; digit++)
        counts[get_group_id(0) * DIGITS + digit] = total += histogram[digit];
}

/* How many of the warp's elements so far have this digit. `counters` and `lanes` are the warp's
 * own, and `lanes` is all zeros between calls. */
INLINE uint rank_in_warp(local uint *counters, local uint *lanes, uint digit) {
    const uint own = 1U << get_local_id(0) % WARP;
#ifdef HAS_WARPS
    uint peers = ~0U;
    UNROLL for (uint bit = 1; bit < DIGITS; bit *= 2) peers &= warp_agreement(digit, bit);
#else
    atomic_or(&lanes[digit], own);
    sync_warp();
    const uint peers = lanes[digit];
#endif
    const uint rank = counters[digit] + popcount(peers & (own - 1));
    sync_warp();
    if (peers >> 1 < own) { /* the last of them */
        counters[digit] = rank + 1;
#ifndef HAS_WARPS
        lanes[digit] = 0;
#endif
    }
    sync_warp();
    return rank;
}

/* Turns each warp's counts into where its elements start in the sorted tile, and finds how far each
 * digit's elements move from there to their place in the row. */
INLINE void place_digits(local uint *counters, local COUNT *moves, global const COUNT *sums,
                         Tile tile, uint tiles) {
    global const COUNT *own = sums + get_group_id(0) * DIGITS;
    global const COUNT *last = own + (long)(tiles - 1 - tile.number) * DIGITS;
    EACH_DIGIT(digit) {
        const COUNT lower_before = digit > 0 && tile.number > 0 ? own[digit - 1 - DIGITS] : 0;
        const COUNT same_before = (tile.number > 0 ? own[digit - DIGITS] : 0) - lower_before;
        uint start = (digit > 0 ? own[digit - 1] : 0) - lower_before;
        moves[digit] = (digit > 0 ? last[digit - 1] : 0) + same_before - start;
        UNROLL for (int warp = 0; warp < WARPS; warp++) {
            const uint count = counters[warp * DIGITS + digit];
            counters[warp * DIGITS + digit] = start;
            start += count;
        }
    }
}

typedef union {
    uint lanes[WARPS * DIGITS];
    KEY bits[TILE];
    IF_ORDER(COUNT order[TILE];)
} Stage;

typedef struct {
    Stage stage;
    uint counters[WARPS * DIGITS];
    COUNT moves[DIGITS];
} Shared;

/* Sorts the tile in local memory first, so that neighbouring items write neighbouring elements.
 * Places past the end of the row get the highest digit, and so stay at the end. */
INLINE void move_tile(local Shared *shared, global KEY *out, global COUNT *out_order,
                      global const KEY *in, global const COUNT *in_order, global const COUNT *sums,
                      Tile tile, uint tiles, int shift, KEY flip, int count) {
    const int item = get_local_id(0), warp = item / WARP, first = warp * WARP * ITEMS + item % WARP;
    local uint *counters = shared->counters + warp * DIGITS;
    KEY bits[ITEMS];
    uint places[ITEMS];
    UNROLL for (int i = 0; i < ITEMS; i++) {
        bits[i] = first + i * WARP < count ? in[tile.position + first + i * WARP] : 0;
    }
    UNROLL for (int i = 0; i < WARPS * DIGITS; i += GROUP) {
        shared->counters[i + item] = shared->stage.lanes[i + item] = 0;
    }
    sync_group();
    UNROLL for (int i = 0; i < ITEMS; i++) {
        const uint digit = first + i * WARP < count ? digit_of(bits[i], flip, shift) : DIGITS - 1;
        places[i] =
            rank_in_warp(counters, shared->stage.lanes + warp * DIGITS, digit) * DIGITS + digit;
    }
    sync_group();
    place_digits(shared->counters, shared->moves, sums, tile, tiles);
    sync_group();
    UNROLL for (int i = 0; i < ITEMS; i++) {
        places[i] = counters[places[i] % DIGITS] + places[i] / DIGITS;
        shared->stage.bits[places[i]] = bits[i];
    }
    sync_group();
    COUNT targets[ITEMS];
    UNROLL for (int i = 0, at = item; i < ITEMS; i++, at += GROUP) {
        const KEY sorted = shared->stage.bits[at];
        targets[i] = shared->moves[digit_of(sorted, flip, shift)] + at;
        if (at < count) out[targets[i]] = sorted;
    }
#ifdef WITH_ORDER
    sync_group();
    UNROLL for (int i = 0, at = first; i < ITEMS; i++, at += WARP) {
        const COUNT from = tile.position + at;
        if (at < count) shared->stage.order[places[i]] = shift > 0 ? in_order[from] : from + 1;
    }
    sync_group();
    UNROLL for (int i = 0, at = item; i < ITEMS; i++, at += GROUP) {
        if (at < count) out_order[targets[i]] = shared->stage.order[at];
    }
#endif
}

KERNEL move_digits(global void *out, global void *out_order, global const void *in,
                   global const void *in_order, global const COUNT *sums, long length, uint tiles,
                   int shift, KEY flip) {
    local Shared shared;
    const Tile tile = own_tile(length, tiles);
#define MOVE_TILE(count)                                                                           \
    move_tile(&shared, (global KEY *)out + tile.row, (global COUNT *)out_order + tile.row,         \
              (global const KEY *)in + tile.row, (global const COUNT *)in_order + tile.row, sums,  \
              tile, tiles, shift, flip, count)
#ifdef HAS_WARPS /* a whole tile gets code without tests of the count */
    if (tile.count == TILE) MOVE_TILE(TILE);
    else
#endif
        MOVE_TILE(tile.count);
}
