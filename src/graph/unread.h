/* Keeps the expressions that nothing has read: so that cl.bench can charge a function for them, and
 * so that cl.finish can raise their faults. */
#pragma once

#include "base/base.h"

/* Call with each new expression's array on top of the stack. */
void unread_note(lua_State *L);

/* Call with an array on top whose expression can fault. */
void unread_note_fallible(lua_State *L);

void unread_open(lua_State *L);
