/* The guard in front of every public function. It refuses what the function's entry in
 * lua/clua/signatures.lua does not declare: a surplus argument, an unknown option, an option of the
 * wrong kind, or a list with other keys. tools/signatures.lua describes the entries. */
#pragma once

#include "base/base.h"

/* Adds `guard`, `guard_all` and `is_guard` to `clua.core`, which is on top of the stack. */
void signature_open(lua_State *L);
