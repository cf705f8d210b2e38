#include "runtime/faults.h"

#include <string.h>

#include <xxhash.h>

#include "base/modules.h"
#include "runtime/context.h"
#include "runtime/gate.h"

static const char sites_key;

const cl_mem *faults_argument(lua_State *L, Queue *queue) {
    Faults *faults = &queue->faults;
    if (!faults->memory) {
        cl_int status;
        faults->memory = clCreateBuffer(queue->context->handle, CL_MEM_COPY_HOST_PTR,
                                        sizeof(FaultRecord), &(FaultRecord){0}, &status);
        check_status(L, status, "allocate the record of faults");
    }
    faults->is_unread = true;
    return &faults->memory;
}

/* A closed queue has finished its work, and the default queue reads its record. */
static Queue *reader_of(Queue *queue) { return queue->handle ? queue : queue->context->queue; }

static void order_if_needed(lua_State *L, const Queue *queue) {
    if (queue->out_of_order)
        check_status(L, queue_barrier(queue, 0, NULL, NULL), "order the record of faults");
}

static void forget_reading(Faults *faults) {
    if (faults->reading) clReleaseEvent(faults->reading);
    faults->reading = NULL;
}

static void start_reading(lua_State *L, Faults *faults, const Queue *reader) {
    order_if_needed(L, reader);
    forget_reading(faults);
    check_status(L,
                 clEnqueueReadBuffer(reader->handle, faults->memory, CL_FALSE, 0,
                                     sizeof faults->copy, &faults->copy, 0, NULL, &faults->reading),
                 "read the record of faults");
    faults->is_unread = false;
    clFlush(reader->handle);
}

static void clear(lua_State *L, const Faults *faults, const Queue *reader) {
    order_if_needed(L, reader);
    check_status(L,
                 clEnqueueFillBuffer(reader->handle, faults->memory, "", 1, 0, sizeof(FaultRecord),
                                     0, NULL, NULL),
                 "clear the record of faults");
    order_if_needed(L, reader);
}

/* The message starts with the line of the fault. That of the wait comes before it, if it differs.
 */
static _Noreturn void raise_record(lua_State *L, FaultRecord record) {
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    const char *here = push_user_location(L);
    lua_rawgetp(L, LUA_REGISTRYINDEX, &sites_key);
    lua_rawgeti(L, -1, record.site);
    lua_pushinteger(L, record.value);
    lua_pushinteger(L, record.length);
    module_call(L, "clua.codegen.faults", "describe", 3, 1);
    if (strncmp(lua_tostring(L, -1), here, strlen(here)) == 0) lua_error(L);
    fail_with_top(L);
}

static void end_reading(lua_State *L, Faults *faults, const Queue *reader) {
    cl_int status = clWaitForEvents(1, &faults->reading);
    forget_reading(faults);
    check_status(L, status, "finish the queued work");
    if (!faults->copy.site) return;
    clear(L, faults, reader);
    raise_record(L, faults->copy);
}

static bool is_held(Queue *queue) {
    return queue_holds(queue, UINT64_MAX) || queue_holds(reader_of(queue), UINT64_MAX);
}

void faults_raise(lua_State *L, Context *context) {
    for (Queue *queue = context->queue; queue && !context->closed; queue = queue->next) {
        Faults *faults = &queue->faults;
        if ((!faults->is_unread && !faults->reading) || is_held(queue)) continue;
        if (faults->is_unread) start_reading(L, faults, reader_of(queue));
        end_reading(L, faults, reader_of(queue));
    }
}

void faults_poll(lua_State *L, Context *context) {
    for (Queue *queue = context->queue; queue && !context->closed; queue = queue->next) {
        Faults *faults = &queue->faults;
        if (faults->reading && !event_is_pending(faults->reading))
            end_reading(L, faults, reader_of(queue));
        if (faults->is_unread && !faults->reading && !is_held(queue))
            start_reading(L, faults, reader_of(queue));
    }
}

/* The number is a hash, so that a kernel has the same text, and cache entry, in every run. */
int32_t faults_site(lua_State *L) {
    lua_pushlstring(L, "\0", 1);
    lua_insert(L, -2);
    lua_concat(L, 3);
    size_t length;
    const char *text = lua_tolstring(L, -1, &length);
    int32_t site = (int32_t)(XXH3_64bits(text, length) >> 34) + 1;
    lua_rawgetp(L, LUA_REGISTRYINDEX, &sites_key);
    for (; lua_rawgeti(L, -1, site) != LUA_TNIL && !lua_rawequal(L, -1, -3); site++) lua_pop(L, 1);
    lua_pushvalue(L, -3);
    lua_rawseti(L, -3, site);
    lua_pop(L, 3);
    return site;
}

void faults_release(Faults *faults) {
    if (faults->reading) clWaitForEvents(1, &faults->reading); /* it writes to `copy` */
    forget_reading(faults);
    if (faults->memory) clReleaseMemObject(faults->memory);
}

/* core.fault_site(place, message) */
static int new_site(lua_State *L) {
    lua_settop(L, 2);
    lua_pushinteger(L, faults_site(L));
    return 1;
}

void faults_open(lua_State *L) {
    lua_newtable(L);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &sites_key);
    lua_pushcfunction(L, new_site);
    lua_setfield(L, -2, "fault_site");
}
