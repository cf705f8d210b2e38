#include "runtime/poison.h"

#include "base/value.h"
#include "runtime/contents.h"
#include "runtime/context.h"

/* The low byte takes the slot. */
#define FLOAT_GUARD UINT32_C(0xFFA77D00)
#define DOUBLE_GUARD UINT32_C(0xFFF77D00)
#define HALF_GUARD UINT32_C(0xFD00FD00)

/* In a longer array of random integers, one word of poison would turn up too often. */
enum { CHANCE_FREE_COUNT = 1 << 16 };

void poison_if_checked(lua_State *L, Block *block) {
    if (!block->context->state->checked) return;
    const uint32_t word = POISON_WORD;
    size_t whole = block->size - block->size % sizeof word;
    block_fill(L, block, 0, whole, &word, sizeof word);
    for (size_t i = whole; i < block->size; i++)
        block_fill(L, block, i, 1, (const char *)&word + i - whole, 1);
}

/* A stray write shows only if it changes the guard. So guards differ between buffers, which exposes
 * `out[i] = in[i]`, and are negative signalling NaNs, which `y[i] *= 2` and `abs` change. */
uint32_t poison_guard_word(const Type *type, int slot) {
    uint32_t mark = (uint32_t)(0xB1 + 3 * slot) & 0xFF;
    if (!type || type->kind == KIND_STRUCT) return FLOAT_GUARD | mark;
    if (type->scalar == TYPE_DOUBLE) return DOUBLE_GUARD | mark;
    if (type->scalar == TYPE_HALF) return HALF_GUARD | mark << 16 | mark;
    return lane_type(type)->size < 4 ? mark * 0x01010101 : FLOAT_GUARD | mark;
}

static bool is_turn_of_poison(uint32_t word) {
    const uint64_t twice = (uint64_t)POISON_WORD << 32 | POISON_WORD;
    return (word == (uint32_t)twice) | (word == (uint32_t)(twice >> 8)) |
           (word == (uint32_t)(twice >> 16)) | (word == (uint32_t)(twice >> 24));
}

/* Arithmetic keeps a NaN's payload, but may set its sign and its quiet bit. */
static Poison poison_in_float(TypeId id, const char *source) {
    if (id == TYPE_HALF) {
        uint16_t bits = LOAD(uint16_t, source);
        return bits == (uint16_t)POISON_WORD || bits == POISON_WORD >> 16 ? POISON_UNWRITTEN
                                                                          : POISON_NONE;
    }
    bool is_double = id == TYPE_DOUBLE;
    uint32_t loose = is_double ? 0x80080000 : 0x80400000;
    uint32_t top =
        (is_double ? (uint32_t)(LOAD(uint64_t, source) >> 32) : LOAD(uint32_t, source)) | loose;
    if (top == (POISON_WORD | loose)) return POISON_UNWRITTEN;
    return top >> 8 == ((is_double ? DOUBLE_GUARD : FLOAT_GUARD) | loose) >> 8 ? POISON_STRAY
                                                                               : POISON_NONE;
}

/* Whether the element lies in `width` bytes, 4 or 8, of poison. */
static bool lies_in_poison(const char *data, size_t size, int64_t position, int64_t count,
                           size_t width) {
    int64_t span = (int64_t)(width / size);
    for (int64_t first = max64(0, position - span + 1); first <= min64(position, count - span);
         first++) {
        const char *window = data + (size_t)first * size;
        uint32_t word = LOAD(uint32_t, window);
        if ((size < 4 ? is_turn_of_poison(word) : word == POISON_WORD) &&
            word == LOAD(uint32_t, window + width - 4))
            return true;
    }
    return false;
}

Poison poison_at(const Type *scalar, const char *data, int64_t position, int64_t count,
                 bool certain) {
    size_t size = scalar->size;
    const char *source = data + (size_t)position * size;
    if (scalar->kind == KIND_FLOAT) return poison_in_float(scalar->scalar, source);
    bool needs_eight = size == 8 || (certain && count > CHANCE_FREE_COUNT);
    if (lies_in_poison(data, size, position, count, needs_eight ? 8 : 4)) return POISON_UNWRITTEN;
    if (certain) return POISON_NONE;
    if (size >= 4)
        return LOAD(uint32_t, source) >> 8 == FLOAT_GUARD >> 8 ? POISON_STRAY : POISON_NONE;
    const uint32_t word = POISON_WORD;
    return memcmp(source, (const char *)&word + (size_t)position * size % 4, size) == 0
               ? POISON_UNWRITTEN
               : POISON_NONE;
}

bool poison_may_be_in(const Type *scalar, const char *data, size_t count) {
    if (scalar->kind == KIND_FLOAT) {
        for (size_t i = 0; i < count; i++)
            if (poison_in_float(scalar->scalar, data + i * scalar->size)) return true;
        return false;
    }
    if (scalar->size < 4)
        return memchr(data, POISON_WORD >> 24, count * scalar->size) &&
               memchr(data, POISON_WORD >> 16 & 0xFF, count * scalar->size);
    int found = 0;
    for (size_t i = 0; i < count * scalar->size / 4; i++)
        found |= LOAD(uint32_t, data + 4 * i) == POISON_WORD;
    return found;
}
