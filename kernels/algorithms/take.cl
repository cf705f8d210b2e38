/* Reads the elements that indices name. An item takes RUN of them. */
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
