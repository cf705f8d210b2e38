/* Random numbers. Philox turns a 128-bit counter into a block of 16 bytes, and a distribution turns
 * those into 16 bytes of values, so no value depends on how the work is split. DISTRIBUTION names
 * the function of this program. */
typedef philox4x32_ctr_t Block;

typedef struct {
    philox4x32_key_t key;
    ulong low, count; /* the first integer and how many there are; 0 stands for all of them */
} Draw;

INLINE Block scramble(Block counter, Draw draw) {
    return philox4x32_R(philox4x32_rounds, counter, draw.key);
}

INLINE ulong pair(Block block, int i) { return (ulong)block.v[2 * i + 1] << 32 | block.v[2 * i]; }

INLINE Block from_pairs(ulong first, ulong second) {
    Block block = {{(uint)first, (uint)(first >> 32), (uint)second, (uint)(second >> 32)}};
    return block;
}

INLINE Block bits_of(Block block, Draw draw) { return block; }

/* `count` is 2 to the number of bits that the type holds exactly, and `low` the bits to drop. */
INLINE Block uniform32_of(Block block, Draw draw) {
    const float step = 1 / (float)draw.count;
    UNROLL for (int i = 0; i < 4; i++) {
        block.v[i] = as_uint((float)(int)(block.v[i] >> (uint)draw.low) * step);
    }
    return block;
}

/* Lemire's method: the high half of word x count is uniform, once the few products with too small
 * a low half are rejected. A rejected word is replaced by scrambling its block again. */
INLINE Block integers32_of(Block block, Draw draw) {
    const uint count = draw.count, least = count ? -count % count : 0;
    Block values;
    UNROLL for (int i = 0; i < 4; i++) {
        Block source = block;
        while (source.v[i] * count < least) source = scramble(source, draw);
        values.v[i] = (uint)draw.low + (count ? (ulong)source.v[i] * count >> 32 : source.v[i]);
    }
    return values;
}

INLINE Block integers64_of(Block block, Draw draw) {
    const ulong count = draw.count, least = count ? -count % count : 0;
    ulong values[2];
    UNROLL for (int i = 0; i < 2; i++) {
        Block source = block;
        while (pair(source, i) * count < least) source = scramble(source, draw);
        values[i] = draw.low + (count ? mul_hi(pair(source, i), count) : pair(source, i));
    }
    return from_pairs(values[0], values[1]);
}

/* Box and Muller's transform of two words. Each driver rounds log, sin and cos in its own way, so
 * they are summed here from their series, in operations that every device rounds alike. */
#define DEFINE_NORMAL_PAIR(real, word, whole, DIGITS, TERMS, HALF_ROOT, LN2, PI)                   \
    INLINE real radius_##real(word bits) {                                                         \
        const int width = 8 * sizeof(word);                                                        \
        whole uniform = as_##whole((real)(whole)(bits >> 1 | 1));                                  \
        whole exponent = (uniform - as_##whole(HALF_ROOT)) >> (DIGITS - 1);                        \
        real fraction = as_##real(uniform - (exponent << (DIGITS - 1)));                           \
        real ratio = (fraction - 1) / (fraction + 1), series = 0;                                  \
        UNROLL for (int k = TERMS; k >= 0; k--) {                                                  \
            series = series * (ratio * ratio) + (real)4 / (2 * k + 1);                             \
        }                                                                                          \
        return sqrt((real)(width - 1 - exponent) * (2 * LN2) - ratio * series);                    \
    }                                                                                              \
    INLINE void normal_pair_##real(word first, word second, word *x, word *y) {                    \
        const int width = 8 * sizeof(word);                                                        \
        real angle = (real)(whole)(second << 2) * (PI / 4 / (real)((word)1 << (width - 1)));       \
        real sine = 1, cosine = 1, radius = radius_##real(first);                                  \
        UNROLL for (int k = TERMS; k >= 1; k--) {                                                  \
            sine = 1 - sine * (angle * angle * ((real)1 / (2 * k * (2 * k + 1))));                 \
            cosine = 1 - cosine * (angle * angle * ((real)1 / (2 * k * (2 * k - 1))));             \
        }                                                                                          \
        sine *= angle;                                                                             \
        bool quarter_turn = second >> (width - 2) & 1;                                             \
        radius = (whole)second < 0 ? -radius : radius;                                             \
        *x = as_##word(radius * (quarter_turn ? -sine : cosine));                                  \
        *y = as_##word(radius * (quarter_turn ? cosine : sine));                                   \
    }

DEFINE_NORMAL_PAIR(float, uint, int, FLT_MANT_DIG, 4, M_SQRT1_2_F, M_LN2_F, M_PI_F)

INLINE Block normal32_of(Block block, Draw draw) {
    normal_pair_float(block.v[0], block.v[1], &block.v[0], &block.v[1]);
    normal_pair_float(block.v[2], block.v[3], &block.v[2], &block.v[3]);
    return block;
}

#ifdef HAS_DOUBLE
DEFINE_NORMAL_PAIR(double, ulong, long, DBL_MANT_DIG, 9, M_SQRT1_2, M_LN2, M_PI)

INLINE Block uniform64_of(Block block, Draw draw) {
    return from_pairs(as_ulong((double)(long)(pair(block, 0) >> 11) * 0x1p-53),
                      as_ulong((double)(long)(pair(block, 1) >> 11) * 0x1p-53));
}

INLINE Block normal64_of(Block block, Draw draw) {
    ulong x, y;
    normal_pair_double(pair(block, 0), pair(block, 1), &x, &y);
    return from_pairs(x, y);
}
#endif

#if ON_CPU
/* A batch is a loop of fixed length over scalars, which the compiler turns into vectors. The
 * distribution has a loop of its own, because one that rejects words stays scalar. */
#define BATCH 64
#define FOR_BATCH(i) _Pragma("clang loop vectorize_width(16)") for (int i = 0; i < BATCH; i++)
#define FILL(distribution)                                                                         \
    const ulong start = get_global_id(0) * BLOCKS_PER_ITEM * 4;                                    \
    for (ulong at = start; at < min(start + BLOCKS_PER_ITEM * 4, words); at += 4 * BATCH) {        \
        uint batch[4 * BATCH] __attribute__((aligned(64)));                                        \
        FOR_BATCH(i) put(batch, i, scramble(from_pairs(position + at / 4 + i, stream), draw));     \
        FOR_BATCH(i) put(batch, i, distribution(get(batch, i), draw));                             \
        store_batch((global uint *)out + at, batch, words - at, words >= STREAMING_BYTES / 4);     \
    }

INLINE Block get(const uint *batch, int i) {
    Block block = {{batch[4 * i], batch[4 * i + 1], batch[4 * i + 2], batch[4 * i + 3]}};
    return block;
}

INLINE void put(uint *batch, int i, Block block) {
    UNROLL for (int j = 0; j < 4; j++) batch[4 * i + j] = block.v[j];
}

INLINE void store_batch(global uint *out, const uint *batch, ulong room, bool streams) {
    if (streams && room >= 4 * BATCH) {
        for (int i = 0; i < BATCH / 4; i++)
            STREAM(((const uint16 *)batch)[i], (global uint16 *)out + i);
    } else {
        for (int i = 0, count = min(room, (ulong)4 * BATCH); i < count; i++) out[i] = batch[i];
    }
}
#else
#define FILL(distribution)                                                                         \
    const ulong start = get_group_id(0) * GROUP * BLOCKS_PER_ITEM + get_local_id(0);               \
    UNROLL for (int i = 0; i < BLOCKS_PER_ITEM; i++) {                                             \
        const ulong at = start + i * GROUP;                                                        \
        if (4 * at >= words) return;                                                               \
        Block counter = from_pairs(position + at, stream);                                         \
        store_block((global uint4 *)out + at, distribution(scramble(counter, draw), draw),         \
                    words - 4 * at);                                                               \
    }

INLINE void store_block(global uint4 *out, Block block, ulong room) {
    if (room >= 4) {
        *out = (uint4)(block.v[0], block.v[1], block.v[2], block.v[3]);
    } else {
        UNROLL for (int i = 0; i < 3; i++) {
            if (i < room) ((global uint *)out)[i] = block.v[i];
        }
    }
}
#endif

KERNEL draw_blocks(global void *out, ulong words, ulong seed, ulong stream, ulong position,
                   ulong low, ulong count) {
    const Draw draw = {{{(uint)seed, (uint)(seed >> 32)}}, low, count};
    FILL(DISTRIBUTION)
}
