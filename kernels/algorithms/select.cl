/* Keeps the elements whose byte in the mask is not 0. A group takes a tile: count_kept, a scan of
 * the counts, and then copy_kept or list_kept. An element is WORDS values of WORD. */
#define TILE (GROUP * RUN)

typedef struct {
    WORD words[WORDS];
} Element;

#if ON_CPU
KERNEL count_kept(global long *counts, global const uchar *mask, long size) {
    const long start = get_global_id(0) * TILE, stop = min(start + TILE, size);
    uint count = 0;
    for (long at = start; at < stop; at++) count += mask[at] != 0;
    counts[get_global_id(0)] = count;
}

/* Every element is written, and then overwritten unless it is kept: a branch would be missed half
 * of the time. */
#define KEEP(out, value_at)                                                                        \
    const long tile = get_global_id(0), stop = sums[tile];                                         \
    for (long at = tile * TILE, kept = tile > 0 ? sums[tile - 1] : 0; kept < stop; at++) {         \
        (out)[kept] = value_at;                                                                    \
        kept += mask[at] != 0;                                                                     \
    }
#else
/* A bit for each byte that is not 0. A carry marks such a byte, and a product gathers the marks. */
INLINE uint four_bits(uint bytes) {
    const uint marks = (((bytes & 0x7f7f7f7f) + 0x7f7f7f7f) | bytes) >> 7 & 0x01010101;
    return marks * 0x01020408 >> 24;
}

/* A bit for each of the item's 16 bytes of the mask. */
INLINE uint own_bits(global const uchar *mask, long size) {
    const long start = get_global_id(0) * RUN;
    uint bits = 0;
    if (start + RUN <= size) {
        const uint4 words = ((global const uint4 *)mask)[get_global_id(0)];
        bits = four_bits(words.x) | four_bits(words.y) << 4 | four_bits(words.z) << 8 |
               four_bits(words.w) << 12;
    } else {
        for (int i = 0; start + i < size; i++) bits |= (mask[start + i] != 0) << i;
    }
    return bits;
}

KERNEL count_kept(global long *counts, global const uchar *mask, long size) {
    local uint sums[GROUP];
    const uint count = sum_so_far(sums, popcount(own_bits(mask, size)));
    if (get_local_id(0) == GROUP - 1) counts[get_group_id(0)] = count;
}

/* Lists the tile's kept elements, so that neighbouring items can write neighbouring ones. */
INLINE int list_tile(local ushort *list, local uint *sums, global const uchar *mask, long size) {
    const uint bits = own_bits(mask, size);
    uint kept = sum_so_far(sums, popcount(bits)) - popcount(bits);
    UNROLL for (int i = 0; i < RUN; i++) {
        if (bits >> i & 1) list[kept++] = get_local_id(0) * RUN + i;
    }
    sync_group();
    return sums[GROUP - 1];
}

#define KEEP(out, value_at)                                                                        \
    local ushort list[TILE];                                                                       \
    local uint counts[GROUP];                                                                      \
    const int count = list_tile(list, counts, mask, size);                                         \
    const long tile = get_group_id(0), first = sums[tile] - count;                                 \
    for (int i = get_local_id(0); i < count; i += GROUP) {                                         \
        const long at = tile * TILE + list[i];                                                     \
        (out)[first + i] = value_at;                                                               \
    }
#endif

KERNEL copy_kept(global void *restrict out, global const long *restrict sums,
                 global const uchar *restrict mask, long size, global const void *restrict in){
    KEEP((global Element *)out, ((global const Element *)in)[at])}

KERNEL list_kept(global long *restrict out, global const long *restrict sums,
                 global const uchar *restrict mask, long size) {
    KEEP(out, at + 1)
}
