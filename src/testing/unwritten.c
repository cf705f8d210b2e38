/* The bytes of memory that was never written, for the sanitizer's runs with other contents there.
 */
#include <string.h>

#include "base/options.h"
#include "runtime/poison.h"
#include "testing/testing.h"

enum { WORD = sizeof(uint32_t) };

typedef struct Bytes {
    const char *data;
    size_t size;
} Bytes;

static Bytes check_bytes(lua_State *L, int index) {
    Bytes bytes;
    bytes.data = check_string(L, index, "the bytes", &bytes.size);
    return bytes;
}

/* The bytes after the last whole word hold too few bits to tell by themselves. */
static bool is_unwritten(Bytes bytes, const Type *scalar, size_t offset) {
    int64_t words = (int64_t)(bytes.size / WORD), position = (int64_t)(offset / WORD);
    const uint32_t poison = POISON_WORD;
    size_t length = position < words ? WORD : bytes.size % WORD;
    if (memcmp(bytes.data + position * WORD, &poison, length) != 0) return false;
    if (position == words)
        return words ? is_unwritten(bytes, scalar, offset - WORD) : bytes.size > 2;
    return poison_at(scalar, bytes.data, position, words, true) == POISON_UNWRITTEN;
}

/* Poison is no number as a float, but in a long array of integers one word of it can be chance. */
static const Type *check_scalar(lua_State *L, int index) {
    return &basic_types[lua_toboolean(L, index) ? TYPE_FLOAT : TYPE_UINT];
}

/* core.replace_unwritten(bytes, holds_floats, word): with that word where nothing was written, or
 * nothing if all was. */
static int replace_unwritten(lua_State *L) {
    Bytes bytes = check_bytes(L, 1);
    const Type *scalar = check_scalar(L, 2);
    uint32_t word = (uint32_t)check_integer(L, 3, "the word");
    char *replaced = NULL;
    luaL_Buffer buffer;
    for (size_t offset = 0; offset < bytes.size; offset += WORD) {
        if (!is_unwritten(bytes, scalar, offset)) continue;
        if (!replaced)
            replaced = memcpy(luaL_buffinitsize(L, &buffer, bytes.size), bytes.data, bytes.size);
        memcpy(replaced + offset, &word, min_size(WORD, bytes.size - offset));
    }
    if (replaced) luaL_pushresultsize(&buffer, bytes.size);
    return replaced != NULL;
}

/* core.outcomes_differ(before, after, other_before, other_after): whether two runs left different
 * bytes, apart from those that both left as they found them. */
static int outcomes_differ(lua_State *L) {
    Bytes runs[4];
    for (int i = 0; i < 4; i++) {
        runs[i] = check_bytes(L, i + 1);
        luaL_argcheck(L, runs[i].size == runs[0].size, i + 1, "the sizes differ");
    }
    bool differ = false;
    for (size_t i = 0; i < runs[0].size && !differ; i++)
        differ = runs[1].data[i] != runs[3].data[i] &&
                 (runs[0].data[i] != runs[1].data[i] || runs[2].data[i] != runs[3].data[i]);
    lua_pushboolean(L, differ);
    return 1;
}

void unwritten_open(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"replace_unwritten", replace_unwritten}, {"outcomes_differ", outcomes_differ}, {0}};
    luaL_setfuncs(L, functions, 0);
}
