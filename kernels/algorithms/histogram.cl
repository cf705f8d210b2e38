/* Counts VALUEs between `bins + 1` edges of type EDGE. A bin has its lower edge, and the last one
 * both. Each group takes `share` values, and adds to one of the `rows` of zeroed counts. */
#define OUTSIDE (-1)

INLINE int search(global const EDGE *edges, int bins, EDGE value) {
    int bin = 0;
    for (int left = bins; left > 1; left -= left / 2)
        bin += edges[bin + left / 2] <= value ? left / 2 : 0;
    return bin;
}

/* The edges decide. Even spacing only gives a guess, which is nearly always right. */
INLINE int bin_of(global const EDGE *edges, int bins, EDGE low, EDGE high, EDGE scale,
                  VALUE given) {
    EDGE value = given;
#ifdef BEYOND_VALUES /* an integer may lie between two EDGEs, and then counts as the lower */
    if (value >= BEYOND_VALUES || (VALUE)value > given) value = nextafter(value, (EDGE)-INFINITY);
    if (value == high && (VALUE)value < given) return OUTSIDE;
#endif
    if (!(value >= low && value <= high)) return OUTSIDE;
    const EDGE scaled = (value - low) * scale;
    const int guess = scaled < bins - 1 ? min((int)scaled, bins - 1) : bins - 1;
    return edges[guess] <= value && value < edges[guess + 1] ? guess : search(edges, bins, value);
}

#define EACH_BIN(bin, statement)                                                                   \
    for (long at = start + get_local_id(0); at < stop; at += GROUP) {                              \
        const int bin = bin_of(edges, bins, low, high, scale, in[at]);                             \
        if (bin != OUTSIDE) statement;                                                             \
    }

KERNEL histogram(global uint *restrict counts, global const VALUE *restrict in,
                 global const EDGE *restrict edges, int bins, long size, long share, int rows) {
    const long start = get_group_id(0) * share, stop = min(start + share, size);
    const EDGE low = edges[0], high = edges[bins], scale = bins / (high - low);
    counts += get_group_id(0) % rows * bins;
#if ON_CPU /* there is a row for each group */
    EACH_BIN(bin, counts[bin]++)
#else
    local uint own[LOCAL_BINS];
    const int local_bins = bins <= LOCAL_BINS ? bins : 0;
    for (int bin = get_local_id(0); bin < local_bins; bin += GROUP) own[bin] = 0;
    sync_group();
    if (local_bins) {
        _Pragma("unroll 4") EACH_BIN(bin, atomic_inc(&own[bin]))
    } else {
        EACH_BIN(bin, atomic_inc(&counts[bin]))
    }
    sync_group();
    for (int bin = get_local_id(0); bin < local_bins; bin += GROUP)
        if (own[bin]) atomic_add(&counts[bin], own[bin]);
#endif
}
