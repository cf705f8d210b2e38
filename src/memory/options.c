#include "memory/options.h"

#include "base/options.h"
#include "runtime/event.h"

Command copy_from_options(lua_State *L, int options, Context *context) {
    Queue *queue = option_push(L, options, "queue") ? queue_check(L, -1) : context->queue;
    if (queue->context != context) fail(L, "the queue belongs to another context");
    return (Command){COMMAND_COPY, queue, .wait = events_option(L, options, context)};
}

bool option_sizes(lua_State *L, int options, const char *key, int64_t least, int fewest, int most,
                  size_t *sizes) {
    if (!option_push(L, options, key)) return false;
    int list = lua_gettop(L);
    size_t count = lua_istable(L, list) ? lua_rawlen(L, list) : 1;
    if (count < (size_t)fewest || count > (size_t)most)
        fail(L, "option %s must list %s%d numbers, got %zu", key, fewest < most ? "up to " : "",
             most, count);
    for (size_t i = 0; i < count; i++, lua_settop(L, list)) {
        if (lua_istable(L, list)) lua_rawgeti(L, list, (lua_Integer)i + 1);
        int64_t value = check_integer(L, -1, key);
        if (value < least || value > (int64_t)1 << 48)
            fail(L, "%s must be from %lld to 2^48, got %lld", key, (long long)least,
                 (long long)value);
        sizes[i] = (size_t)value;
    }
    lua_pop(L, 1);
    return true;
}

const Array *memory_check_in(lua_State *L, int index, const Context *context) {
    const Array *memory = memory_check(L, index);
    if (array_context(memory) != context) fail(L, "the memory belongs to another context");
    return memory;
}
