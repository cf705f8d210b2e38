/* Deferred faults. A kernel cannot raise, so a generated one writes what went wrong to a record on
 * the device, and the host's next wait raises it. clua.codegen.faults has the kernels' side. */
#pragma once

#include "base/base.h"

struct Context;
struct Queue;

/* The first fault since the record was cleared. A site of 0 means none. */
typedef struct FaultRecord {
    int32_t site;
    int64_t value, length;
} FaultRecord;

/* Each queue has its own record, because sharing one would order the queues' kernels. */
typedef struct Faults {
    cl_mem memory;
    bool is_unread;   /* a kernel that can write the record is queued after the last read */
    cl_event reading; /* of the record into `copy` */
    FaultRecord copy;
} Faults;

/* The record, as an argument for a kernel that is about to be put on the queue. */
const cl_mem *faults_argument(lua_State *L, struct Queue *queue);

/* Waits for the kernels that can fault, unless an unset user event holds them back, and raises the
 * fault of one that did. Call it at each wait whose outcome a script can see. */
void faults_raise(lua_State *L, struct Context *context);

/* The same without waiting: it raises what an earlier call has asked the device for. */
void faults_poll(lua_State *L, struct Context *context);

/* Pops a place in Lua and a message, and returns the number by which kernels name the two. */
int32_t faults_site(lua_State *L);

void faults_release(Faults *faults);

void faults_open(lua_State *L);
