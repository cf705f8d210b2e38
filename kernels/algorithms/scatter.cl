/* Writes the elements that valid indices name. Where indices repeat, the last one wins. */
#if ON_CPU
/* Each item goes through all indices in order, and writes its own share of the positions. */
KERNEL scatter(global void *restrict out, global const void *restrict values,
               global const INDEX *restrict indices, long outer, long count, long inner,
               long length) {
    const ulong share = (length - 1) / get_global_size(0) + 1, first = get_global_id(0) * share;
    for (long slab = 0; slab < outer; slab++) {
        for (long pick = 0; pick < count; pick++) {
            const ulong position = position_of(indices[pick], length);
            if (position - first >= share) continue;
            global Element *to = (global Element *)out + (slab * length + position) * inner;
            global const Element *from =
                (global const Element *)values + (slab * count + pick) * inner;
            for (long i = 0; i < inner; i++) to[i] = from[i];
        }
    }
}
#else
/* `winners` starts as zeros, and gets the number of the last index that names each position. */
KERNEL find_winners(global uint *winners, global const INDEX *indices, long count, long length) {
    const uint pick = get_global_id(0);
    if (get_global_id(0) < count) atomic_max(&winners[position_of(indices[pick], length)], pick);
}

KERNEL scatter(global void *restrict out, global const void *restrict values,
               global const INDEX *restrict indices, global const uint *restrict winners, long size,
               long count, long inner, long length) {
    const long at = get_global_id(0);
    if (at >= size) return;
    const Place place = place_of(at, count, inner);
    const ulong position = position_of(indices[place.pick], length);
    if (winners[position] == place.pick)
        ((global Element *)out)[(place.outer * length + position) * inner + place.inner] =
            ((global const Element *)values)[at];
}
#endif
