#include "core/open.h"

#include "core/event.h"
#include "core/modules.h"
#include "core/profile.h"
#include "core/program.h"
#include "core/value.h"

void open_core(lua_State *L) {
    state_open(L);
    modules_open(L);
    types_open(L);
    value_open(L);
    device_open(L);
    context_open(L);
    queue_open(L);
    event_open(L);
    program_open(L);
    tokens_open(L);
    profile_open(L);
}
