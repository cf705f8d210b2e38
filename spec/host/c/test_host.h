#pragma once

#include "base/base.h"

/* faults.c */

/* Calls can only fail while this is set, so the host's own never do. */
extern _Thread_local bool faults_armed;

/* A lua_Alloc that counts, and can fail. */
void *faults_lua_allocate(void *unused, void *memory, size_t old_size, size_t size);

int faults_plan(lua_State *L);
int faults_outcome(lua_State *L);
int faults_held(lua_State *L);

/* threads.c */

int threads_run(lua_State *L);
