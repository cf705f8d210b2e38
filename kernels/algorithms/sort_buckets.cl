/* Sorts a long row on a CPU. It is first split by value into buckets that fit the cache, which
 * costs one scattered pass over memory.
 *
 * The row starts at `start`, and has an item for each of its `chunks`. The range of its keys is cut
 * into BINS equal bins, and neighbouring bins are joined into at most BUCKETS. */
typedef struct {
    global const KEY *bits;
    long first, count;
} Chunk;

INLINE Chunk own_chunk(global const void *in, long start, long length) {
    const long size = (length + get_global_size(0) - 1) / get_global_size(0);
    const long first = shorter(get_global_id(0) * size, length);
    Chunk chunk = {(global const KEY *)in + start + first, first, shorter(size, length - first)};
    return chunk;
}

INLINE Digit bin_digit(global const KEY *bounds, KEY flip) {
    KEY least = (KEY)-1, most = 0;
    for (int chunk = 0; chunk < get_global_size(0); chunk++) {
        least = min(least, bounds[2 * chunk]);
        most = max(most, bounds[2 * chunk + 1]);
    }
    const int excess = bit_length((KEY)(most - least)) - bit_length(BINS - 1);
    const Digit digit = {flip, least, max(excess, 0), BINS - 1};
    return digit;
}

KERNEL find_bounds(global KEY *bounds, global const void *in, long start, long length, KEY flip) {
    const Chunk chunk = own_chunk(in, start, length);
    const Bounds found = bounds_of(chunk.bits, chunk.count, flip);
    bounds[2 * get_global_id(0)] = found.least;
    bounds[2 * get_global_id(0) + 1] = found.most;
}

KERNEL count_bins(global COUNT *restrict counts, global const KEY *bounds, global const void *in,
                  long start, long length, KEY flip) {
    const Chunk chunk = own_chunk(in, start, length);
    const Digit digit = bin_digit(bounds, flip);
    counts += get_global_id(0) * BINS;
    for (int bin = 0; bin < BINS; bin++) counts[bin] = 0;
    EACH_DIGIT(chunk.bits, chunk.count, digit, i, bin, counts[bin]++)
}

/* A bucket is closed before the bin that would take it over `size`. So any two neighbours hold more
 * than that, which bounds their number. `edges` gets where each starts, and `length` after them. */
KERNEL join_bins(global ushort *bucket_of, global COUNT *edges, global const COUNT *counts,
                 int chunks, long size) {
    COUNT total = 0;
    int bucket = 0;
    edges[0] = 0;
    for (int bin = 0; bin < BINS; bin++) {
        COUNT count = 0;
        for (int chunk = 0; chunk < chunks; chunk++) count += counts[chunk * BINS + bin];
        if (count > 0 && total > edges[bucket] && total - edges[bucket] + count > size)
            edges[++bucket] = total;
        bucket_of[bin] = bucket;
        total += count;
    }
    while (bucket < BUCKETS) edges[++bucket] = total;
}

KERNEL fill_buckets(global void *out, global void *order, global const ushort *bucket_of,
                    global const COUNT *edges, global const COUNT *counts, global const KEY *bounds,
                    global const void *in, long start, long length, KEY flip) {
    const Chunk chunk = own_chunk(in, start, length);
    const Digit digit = bin_digit(bounds, flip);
    const Items items = items_from(out, order, start);
    COUNT next[BUCKETS];
    for (int bucket = 0; bucket < BUCKETS; bucket++) next[bucket] = edges[bucket];
    for (int earlier = 0; earlier < get_global_id(0); earlier++)
        for (int bin = 0; bin < BINS; bin++) next[bucket_of[bin]] += counts[earlier * BINS + bin];
    EACH_DIGIT(chunk.bits, chunk.count, digit, i, bin, {
        const COUNT at = next[bucket_of[bin]]++;
        items.bits[at] = chunk.bits[i];
        PREFETCH_NEXT_LINE(items.bits + at);
        IF_ORDER(items.order[at] = chunk.first + i + 1; PREFETCH_NEXT_LINE(items.order + at));
    })
}

KERNEL sort_buckets(global void *out, global void *order, global void *spare,
                    global void *spare_order, global const COUNT *edges, long start, KEY flip) {
    const long first = edges[get_global_id(0)], count = edges[get_global_id(0) + 1] - first;
    sort_range(items_from(out, order, start + first), items_from(spare, spare_order, start + first),
               count, flip);
}
