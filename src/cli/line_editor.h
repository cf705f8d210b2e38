#pragma once

#include "base/base.h"

/* Pushes a table with `read(prompt, complete)`, `remember(line, path)` and `load_history(path)`. */
int line_editor_open(lua_State *L);
