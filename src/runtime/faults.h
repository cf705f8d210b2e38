/* Deferred faults. A kernel cannot raise, so a generated one writes what went wrong to a record on
 * the device, and the host's next wait raises it. clua.codegen.faults has the kernels' side. */
#pragma once

#include "runtime/queue.h"

/* The record, as an argument for a kernel that is about to be submitted with `may_fault`. */
const cl_mem *faults_argument(lua_State *L, Queue *queue);

/* Waits for the kernels that can fault, unless an unset user event blocks them, and raises the
 * fault of one that did. Call it at each wait whose outcome a script can see. */
void faults_raise(lua_State *L, Context *context);

/* The same without waiting: it raises what an earlier call has asked the device for. */
void faults_poll(lua_State *L, Context *context);

/* Pops a place in Lua and a message, and returns the number by which kernels name the two. */
int32_t faults_site(lua_State *L);

void faults_release(Faults *faults);

void faults_open(lua_State *L);
