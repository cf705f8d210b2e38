/* Shared libraries that are loaded on first use. They stay loaded. */
#pragma once

#include "base/base.h"

/* If the library cannot be loaded, raises `need` followed by the loader's reason. */
void *dynamic_open(lua_State *L, const char *file, const char *need);

/* The address of a symbol, or NULL. A null `library` stands for all that clua is linked with. */
void *dynamic_find(void *library, const char *name);

/* The address of a symbol. If there is none, raises an error that names it and the library. */
void *dynamic_require(lua_State *L, void *library, const char *name);

/* The path of the library that holds the address, or NULL. */
const char *dynamic_file_of(const void *address);
