/* Sorting moves the bits of each element as they are, and orders them by an unsigned key. KEY is
 * the unsigned type of their size. With WITH_ORDER, each element's first position, counted from 1,
 * moves with it. COUNT holds any position in a row. */
#define KEY_BITS (8 * (int)sizeof(KEY))
#define SIGN_BIT ((KEY)((KEY)1 << (KEY_BITS - 1)))

/* `flip` has all bits set for a descending sort, and its highest is inverted for signed integers.
 * Both zeros are equal, and NaN is always last. */
INLINE KEY key_of(KEY bits, KEY flip) {
#if defined(INFINITE_BITS)
    const KEY magnitude = bits & ~SIGN_BIT;
    const KEY key = bits & SIGN_BIT ? SIGN_BIT - magnitude : SIGN_BIT + magnitude;
    return magnitude > (KEY)INFINITE_BITS ? (KEY)-1 : key ^ flip;
#elif defined(IS_BOOL)
    return (bits != 0) ^ flip;
#else
    return bits ^ flip;
#endif
}

#ifdef WITH_ORDER
#define IF_ORDER(statement) statement
#else
#define IF_ORDER(statement)
#endif
