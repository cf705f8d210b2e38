/* What the end of a spec or a script needs in order to wait for all of its work. */
#include "runtime/context.h"
#include "runtime/gate.h"
#include "testing/testing.h"

static bool is_held(const Context *context) {
    for (Queue *queue = context->queue; queue; queue = queue->next)
        if (queue_holds(queue, UINT64_MAX)) return true;
    return gates_pending(context->handle);
}

/* core.finishable_contexts(): the open ones in which no work waits for an unset user event. */
static int finishable_contexts(lua_State *L) {
    lua_newtable(L);
    for (Context *each = context_first(L); each; each = each->next) {
        if (each->closed || !each->queue || is_held(each)) continue;
        context_push(L, each);
        lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
    }
    return 1;
}

/* core.set_user_events(all): those that no script can reach any more, or else all of them. */
static int set_user_events(lua_State *L) {
    bool all = lua_toboolean(L, 1);
    for (const Context *each = context_first(L); each; each = each->next)
        if (each->handle) gates_open_all(all ? NULL : each->handle);
    return 0;
}

void settle_open(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"finishable_contexts", finishable_contexts}, {"set_user_events", set_user_events}, {0}};
    luaL_setfuncs(L, functions, 0);
}
