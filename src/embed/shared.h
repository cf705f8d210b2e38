/* The memory whose handles the host holds. It is SHARED, and LENT while clua_pcall runs. */
#pragma once

#include "graph/storage.h"

/* A storage is in one of the two lists. It leaves `held` by itself when it is freed; `lent` keeps
 * it alive, because its last writes and its readers still have to be seen to. */
typedef struct Shared {
    Storage *held, *lent;
    bool has_sub_buffers;
    size_t wrapped; /* bytes of the host's buffers, since the last collection for them */
} Shared;

/* Exposes the storage and lists it. Its memory no longer counts as clua's. */
void shared_add(lua_State *L, Shared *shared, Storage *storage);

/* The listed storage of this context on `memory`, or NULL. */
Storage *shared_find(const Shared *shared, const Context *context, cl_mem memory);

void shared_lend(Shared *shared);

/* Takes back all that is lent, whatever fails. Returns as lua_pcall does, with the first error. */
int shared_reclaim(lua_State *L, Shared *shared);
