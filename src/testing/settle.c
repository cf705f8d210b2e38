/* What the end of a spec or a script needs in order to wait for all of its work. */
#include "runtime/queue.h"
#include "testing/testing.h"

/* core.finishable_contexts(): the open ones in which no work waits for an unset user event. */
static int finishable_contexts(lua_State *L) {
    lua_newtable(L);
    for (Context *each = state_get(L)->contexts; each; each = each->next) {
        if (each->closed || !each->queue || user_events_block(each->handle)) continue;
        context_push(L, each);
        lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
    }
    return 1;
}

/* core.set_user_events(all): those that no script can reach any more, or else all of them. */
static int set_user_events(lua_State *L) {
    bool all = lua_toboolean(L, 1);
    for (const Context *each = state_get(L)->contexts; each; each = each->next)
        if (each->handle) user_events_set_abandoned(all ? NULL : each->handle);
    return 0;
}

void settle_open(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"finishable_contexts", finishable_contexts}, {"set_user_events", set_user_events}, {0}};
    luaL_setfuncs(L, functions, 0);
}
