/* What take and scatter share. The picked elements are a dense array of shape (outer, count,
 * inner), and the other array has `length` in place of `count`. An element is WORDS values of WORD.
 * Indices count from 1 or from the end. */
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
