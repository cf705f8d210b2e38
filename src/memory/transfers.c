/* Reads and writes that return an event instead of waiting. The host's side is clua's own memory,
 * which stays until the command is done, whatever Lua drops. */
#include <string.h>

#include "graph/members.h"
#include "graph/table.h"
#include "memory/members.h"
#include "memory/options.h"
#include "os/pages.h"
#include "runtime/event.h"
#include "runtime/pinned.h"
#include "runtime/submit.h"

static Command check_command(lua_State *L, int options) {
    Queue *queue = queue_check(L, 1);
    lua_settop(L, options);
    return (Command){COMMAND_COPY, queue, .wait = events_option(L, options, queue->context)};
}

/* The event's `result` is the host's side. */
static void transfer_later(lua_State *L, Command *command, Place device, Event *event,
                           bool writes) {
    block_require_host_access(L, device.block, writes);
    Place host = place_on_host(event->result->data);
    command->source = writes ? host : device;
    command->target = writes ? device : host;
    command->action = writes ? "write device memory" : "read device memory";
    command->name = writes ? "upload" : "download";
    command->bytes = event->result->size;
    command->keeps = event->result;
    command->receipt = &event->receipt;
    if (!command->bytes) command->kind = COMMAND_MARKER;
    submit(L, command);
}

/* queue:read(memory [, options]) */
int queue_read(lua_State *L) {
    Command command = check_command(L, 3);
    const Array *memory = memory_check_in(L, 2, command.queue->context);
    if (!layout_is_dense(&memory->layout)) memory = array_push_copy(L, memory);
    Block *block = storage_read(L, memory->storage);
    Event *event = event_push(L, command.queue->context);
    event->result = pinned_acquire(L, command.queue->context, array_bytes(memory));
    transfer_later(L, &command, place_in(block, memory_offset(memory)), event, false);
    return 1;
}

int event_bytes(lua_State *L) {
    Event *event = object_check(L, 1, &event_class);
    if (!event->result) fail(L, "only an event from queue:read has bytes");
    context_require_open(L, event->context);
    event_wait(L, event);
    push_bytes(L, event->result->data, event->result->size);
    return 1;
}

/* The string or table at index 3, as the bytes of `memory`. */
static void store_data(lua_State *L, const Array *memory, HostMemory *host) {
    if (lua_istable(L, 3)) {
        TableForm form;
        table_read_form(L, 3, memory->type, "", &form);
        if (!layout_same_shape(&form.shape, &memory->layout))
            fail(L, "cannot write shape %s to shape %s", layout_describe(L, &form.shape),
                 layout_describe(L, &memory->layout));
        return table_store(L, 3, &form, "", host->data);
    }
    if (lua_type(L, 3) != LUA_TSTRING) fail_expected(L, 3, "a string of bytes or a table");
    if (lua_rawlen(L, 3) != host->size)
        fail(L, "the memory has %zu bytes, got %zu", host->size, (size_t)lua_rawlen(L, 3));
    memcpy(host->data, lua_tostring(L, 3), host->size);
}

/* queue:write(memory, data [, options]) */
int queue_write(lua_State *L) {
    Command command = check_command(L, 4);
    Context *context = command.queue->context;
    const Array *target = memory_check_in(L, 2, context), *dense = target;
    array_require_writable(L, target);
    if (!layout_is_dense(&target->layout))
        dense = array_push(L, context, target->type, &target->layout);
    int dense_index = lua_gettop(L);
    Event *event = event_push(L, context);
    event->result = pinned_acquire(L, context, array_bytes(target));
    store_data(L, target, event->result);
    lua_settop(L, dense_index + 1);
    Block *block = (array_is_whole(dense) ? storage_overwrite : storage_write)(L, dense->storage);
    transfer_later(L, &command, place_in(block, memory_offset(dense)), event, true);
    host_memory_release(event->result);
    event->result = NULL;
    if (dense != target) assign_value(L, target, dense_index);
    return 1;
}
