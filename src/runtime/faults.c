#include "runtime/faults.h"

#include <string.h>

#include <xxhash.h>

#include "base/modules.h"
#include "runtime/submit.h"

static const char sites_key;

const cl_mem *faults_argument(lua_State *L, Queue *queue) {
    Block *record = &queue->faults.record;
    cl_int status = CL_SUCCESS;
    if (!record->memory)
        record->memory = clCreateBuffer(queue->context->handle, CL_MEM_COPY_HOST_PTR,
                                        sizeof(FaultRecord), &(FaultRecord){0}, &status);
    check_status(L, status, "allocate the record of faults");
    return &record->memory;
}

/* A closed queue has finished its work, and the default queue reads its record. */
static Queue *reader_of(Queue *queue) { return queue->handle ? queue : queue->context->queue; }

/* NVIDIA takes several times as long over a read that does not wait. */
static void start_reading(lua_State *L, Queue *queue, bool waits) {
    Faults *faults = &queue->faults;
    submit(L, &(Command){COMMAND_COPY, reader_of(queue), .action = "read the record of faults",
                         .waits = waits, .receipt = &faults->reading,
                         .source = place_in(&faults->record, 0),
                         .target = place_on_host(&faults->copy), .bytes = sizeof faults->copy});
    faults->is_unread = false;
    event_flush(faults->reading.event);
}

/* The next kernel gets a new record. Those that are still queued keep the old one alive. */
static void drop_record(Faults *faults) {
    if (faults->record.memory) clReleaseMemObject(faults->record.memory);
    faults->record.memory = NULL;
    receipt_clear(&faults->record.last_use);
    faults->is_unread = false;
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

static void end_reading(lua_State *L, Faults *faults) {
    cl_int status = clWaitForEvents(1, &faults->reading.event);
    receipt_clear(&faults->reading);
    check_status(L, status, "finish the queued work");
    if (!faults->copy.site) return;
    drop_record(faults);
    raise_record(L, faults->copy);
}

static bool is_blocked(Queue *queue) {
    return queue_is_blocked(queue) || queue_is_blocked(reader_of(queue));
}

void faults_raise(lua_State *L, Context *context) {
    for (Queue *queue = context->queue; queue && !context->closed; queue = queue->next) {
        Faults *faults = &queue->faults;
        if ((!faults->is_unread && !faults->reading.event) || is_blocked(queue)) continue;
        if (faults->is_unread) start_reading(L, queue, true);
        end_reading(L, faults);
    }
}

void faults_poll(lua_State *L, Context *context) {
    for (Queue *queue = context->queue; queue && !context->closed; queue = queue->next) {
        Faults *faults = &queue->faults;
        if (faults->reading.event && !event_is_pending(faults->reading.event))
            end_reading(L, faults);
        if (faults->is_unread && !faults->reading.event && !is_blocked(queue))
            start_reading(L, queue, false);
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
    if (faults->reading.event) clWaitForEvents(1, &faults->reading.event); /* it writes to `copy` */
    receipt_clear(&faults->reading);
    drop_record(faults);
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
