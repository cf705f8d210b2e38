/* Showing Oclgrind which bytes of a guarded copy were never written. */
#pragma once

#include "launch/guarded_copy.h"

/* It waits for the copy to be filled. */
void simulator_mark_unwritten(lua_State *L, const GuardedCopy *copy, Queue *queue);
