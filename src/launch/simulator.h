/* Showing Oclgrind which bytes of a stand-in were never written. */
#pragma once

#include "launch/stage.h"

/* In place of stage_copy_in. It blocks, and raises what goes wrong. */
void simulator_copy_in(lua_State *L, Context *context, const Stage *stage, Chain *chain);
