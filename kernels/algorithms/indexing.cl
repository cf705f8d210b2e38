/* take and scatter. The picked elements are a dense array of shape (outer, count, inner), and the
 * other array has `length` in place of `count`. An element is WORDS values of WORD. Indices count
 * from 1 or from the end. */
typedef struct {
    WORD words[WORDS];
} Element;

/* Counted from 0. As an unsigned number it is under `length` only if the index is valid. */
INLINE ulong position_of(INDEX index, long length) {
    return (ulong)(long)index + (index < 0 ? length : -1);
}

typedef struct {
    long outer, pick, inner;
} Place;

/* Division is slow, and a flat array needs none. */
INLINE Place place_of(long at, long count, long inner) {
    const long row = inner > 1 ? at / inner : at, outer = row >= count ? row / count : 0;
    Place place = {outer, row - outer * count, at - row * inner};
    return place;
}

INLINE Place next_place(Place place, long count, long inner) {
    if (++place.inner < inner) return place;
    place.inner = 0;
    if (++place.pick == count) place.pick = 0, place.outer++;
    return place;
}

/* A bad index reads the first element, which spares a branch. */
INLINE bool take_one(global Element *to, global const Element *line, long step, INDEX index,
                     long length) {
    const ulong position = position_of(index, length);
    *to = line[(position < length ? (long)position : 0) * step];
    return position < length;
}

/* The source may be any view: `steps` has its three strides and then its offset. A bad index sets
 * `fault`. */
KERNEL take(global void *restrict out, global int *restrict fault, global const void *restrict in,
            global const INDEX *restrict indices, long size, long count, long inner, long length,
            long4 steps) {
    const long first = get_global_id(0) * RUN;
    const long stop = first + RUN < size ? first + RUN : size;
    global const Element *source = (global const Element *)in + steps.w;
    bool is_valid = true;
    if (size == count) { /* one line: a loop this short keeps many reads in flight */
        for (long at = first; at < stop; at++)
            is_valid &= take_one((global Element *)out + at, source, steps.y, indices[at], length);
    } else {
        Place place = place_of(first, count, inner);
        for (long at = first; at < stop; at++, place = next_place(place, count, inner)) {
            global const Element *line = source + place.outer * steps.x + place.inner * steps.z;
            is_valid &=
                take_one((global Element *)out + at, line, steps.y, indices[place.pick], length);
        }
    }
    if (!is_valid) atomic_or(fault, 1);
}

/* The rest is for valid indices. Where they repeat, the last one wins. */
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
