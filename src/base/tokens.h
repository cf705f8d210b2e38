#pragma once

#include "base/base.h"

void tokens_open(lua_State *L);
