/* A stable sort for CPUs: one item sorts a range that fits its cache, by radix. */
#define BATCH 256
#define WIDEST_DIGIT 11
#define SHORTEST_FOR_RADIX 24

/* Elements, and their first positions. */
typedef struct {
    global KEY *bits;
    global COUNT *order;
} Items;

typedef struct {
    KEY least, most;
} Bounds;

INLINE Items items_from(global void *bits, global void *order, long start) {
    Items items = {(global KEY *)bits + start, (global COUNT *)order};
    IF_ORDER(items.order += start);
    return items;
}

INLINE long shorter(long a, long b) { return a < b ? a : b; }
INLINE int bit_length(ulong value) { return 64 - clz(value); }

INLINE Bounds bounds_of(global const KEY *bits, long count, KEY flip) {
    Bounds bounds = {(KEY)-1, 0};
    for (long i = 0; i < count; i++) {
        const KEY key = key_of(bits[i], flip);
        bounds.least = key < bounds.least ? key : bounds.least;
        bounds.most = key > bounds.most ? key : bounds.most;
    }
    return bounds;
}

/* Some bits of each key's distance from the least. */
typedef struct {
    KEY flip, least;
    int shift;
    uint mask;
} Digit;

INLINE KEY high_bits(KEY bits, Digit digit) {
    return (KEY)(key_of(bits, digit.flip) - digit.least) >> digit.shift;
}

/* Digits are found a batch at a time, in vectors, for the scalar loops that use them. */
#define EACH_DIGIT(bits, count, digit, i, value, statement)                                        \
    for (long batch = 0; batch < (count); batch += BATCH) {                                        \
        uint values[BATCH];                                                                        \
        const int size = shorter((count)-batch, BATCH);                                            \
        for (int j = 0; j < size; j++) values[j] = high_bits(bits[batch + j], digit) & digit.mask; \
        _Pragma("unroll 4") for (int j = 0; j < size; j++) {                                       \
            const long i = batch + j;                                                              \
            const uint value = values[j];                                                          \
            statement;                                                                             \
        }                                                                                          \
    }

static void copy_items(Items to, Items from, long count) {
    for (long i = 0; i < count; i++) to.bits[i] = from.bits[i];
    IF_ORDER(for (long i = 0; i < count; i++) to.order[i] = from.order[i]);
}

INLINE void insertion_sort(Items items, int count, KEY flip) {
    for (int i = 1; i < count; i++) {
        const KEY bits = items.bits[i], key = key_of(bits, flip);
        IF_ORDER(const COUNT position = items.order[i]);
        int at = i;
        for (; at > 0 && key_of(items.bits[at - 1], flip) > key; at--) {
            items.bits[at] = items.bits[at - 1];
            IF_ORDER(items.order[at] = items.order[at - 1]);
        }
        items.bits[at] = bits;
        IF_ORDER(items.order[at] = position);
    }
}

static void radix_pass(Items to, Items from, long count, Digit digit) {
    COUNT next[1 << WIDEST_DIGIT];
    for (uint value = 0; value <= digit.mask; value++) next[value] = 0;
    EACH_DIGIT(from.bits, count, digit, i, value, next[value]++)
    for (COUNT value = 0, start = 0; value <= digit.mask; value++) {
        const COUNT size = next[value];
        next[value] = start;
        start += size;
    }
    EACH_DIGIT(from.bits, count, digit, i, value, {
        const COUNT at = next[value]++;
        to.bits[at] = from.bits[i];
        IF_ORDER(to.order[at] = from.order[i]);
    })
}

/* Sorts by the highest bits in which the keys differ, in at most `most_passes`. Returns a digit
 * whose shift is the number of bits that were left out. */
static Digit radix_sort(Items items, Items spare, long count, KEY flip, int most_passes) {
    const Bounds bounds = bounds_of(items.bits, count, flip);
    const int differing = bit_length((KEY)(bounds.most - bounds.least));
    const int widest = clamp(bit_length(count), 6, WIDEST_DIGIT);
    const int passes = min((differing + widest - 1) / widest, most_passes);
    const int width = passes ? min((differing + passes - 1) / passes, widest) : 0;
    const Digit lowest = {flip, bounds.least, max(differing - passes * width, 0), (1 << width) - 1};
    /* Besides choosing where the last pass ends, this brings `spare` into the cache in order. */
    if (passes) copy_items(spare, items, count);
    for (int pass = 0; pass < passes; pass++) {
        Digit digit = lowest;
        digit.shift += pass * width;
        const bool to_items = (passes - pass) % 2;
        radix_pass(to_items ? items : spare, to_items ? spare : items, count, digit);
    }
    return lowest;
}

/* A few passes tell nearly all elements apart, and the runs that they leave are sorted after. */
static void sort_range(Items items, Items spare, long count, KEY flip) {
    if (count < SHORTEST_FOR_RADIX) {
        insertion_sort(items, count, flip);
        return;
    }
    const Digit sorted = radix_sort(items, spare, count, flip, count < 1 << 19 ? 2 : 3);
    for (long start = 0, stop; sorted.shift > 0 && start < count; start = stop) {
        const KEY shared = high_bits(items.bits[start], sorted);
        for (stop = start + 1; stop < count && high_bits(items.bits[stop], sorted) == shared;)
            stop++;
        const Items run = items_from(items.bits, items.order, start);
        if (stop - start < SHORTEST_FOR_RADIX) insertion_sort(run, stop - start, flip);
        else radix_sort(run, items_from(spare.bits, spare.order, start), stop - start, flip, 64);
    }
}
