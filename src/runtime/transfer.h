/* Copies between ordinary host memory and a device with memory of its own. */
#pragma once

#include "runtime/command.h"

/* Waits until done, on the default queue. It leaves the host's view of the block alone. */
void transfer(lua_State *L, Place source, Place target, size_t size);
