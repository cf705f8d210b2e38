/* A stable sort for GPUs, of rows that are short enough to be merged in local memory. */
#define TILE (GROUP * ITEMS)

/* Where an element goes when the sorted run of `width` that holds it is merged with its neighbour.
 * Among equal keys, those of the earlier run come first. */
INLINE int merged_position(local const KEY *row, int length, int position, int width, KEY key) {
    const int other = (position & -width) ^ width, size = clamp(length - other, 0, width);
    int passed = 0;
    for (int step = width; step > 0; step /= 2) {
        if (passed + step > size) continue;
        const KEY theirs = row[other + passed + step - 1];
        if (theirs < key || (theirs == key && (position & width))) passed += step;
    }
    return (position & ~width) + passed;
}

/* A group takes as many whole rows as fit. Each element stays with its item, which follows it. */
KERNEL sort_short(global void *out, global const void *in, long size, int length, KEY flip) {
    local KEY keys[TILE];
    const long start = get_group_id(0) * (TILE / length * length);
    const int count = min(size - start, (long)(TILE / length * length));
    KEY bits[ITEMS];
    int row[ITEMS], position[ITEMS];
#define EACH_ELEMENT(i, at)                                                                        \
    UNROLL for (int i = 0, at = get_local_id(0); i < ITEMS; i++, at += GROUP) if (at < count)
    EACH_ELEMENT(i, at) {
        bits[i] = ((global const KEY *)in)[start + at];
        position[i] = at % length;
        row[i] = at - position[i];
    }
    for (int width = 1; width < length; width *= 2) {
        EACH_ELEMENT(i, at) keys[row[i] + position[i]] = key_of(bits[i], flip);
        sync_group();
        EACH_ELEMENT(i, at) {
            const KEY key = key_of(bits[i], flip);
            position[i] = merged_position(keys + row[i], length, position[i], width, key);
        }
        sync_group();
    }
    EACH_ELEMENT(i, at) {
#ifdef WITH_ORDER
        ((global COUNT *)out)[start + row[i] + position[i]] = at - row[i] + 1;
#else
        ((global KEY *)out)[start + row[i] + position[i]] = bits[i];
#endif
    }
}
