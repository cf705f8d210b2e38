#include "launch/checked.h"

#include <string.h>

#include "launch/arguments.h"
#include "launch/guarded_copy.h"
#include "launch/sanitizer.h"
#include "runtime/poison.h"
#include "runtime/submit.h"

enum {
    KERNEL_VALUE = 1,
    LOCATION_VALUE,
    TWIN_VALUE,
    FINALIZER_VALUE,
    VALUE_COUNT = FINALIZER_VALUE
};
enum { NO_COPY = -1 };

#define PREPARE "prepare a checked launch"

/* One checked launch, until its copies have been searched. */
typedef struct Check {
    Object object;
    Context *context;
    Kernel *kernel;
    bool is_postponed, is_sanitized;
    Receipt start, ran, end;
    GuardPages *watched;
    int *copy_of; /* by parameter */
    int copy_count;
    GuardedCopy copies[];
} Check;

static const char postponed_key;

static void release_check(void *object) {
    Check *self = object;
    if (self->watched) guard_pages_unwatch(self->watched); /* the driver refused the launch */
    for (int i = 0; i < self->copy_count; i++) guarded_copy_release(&self->copies[i]);
    receipt_clear(&self->start);
    receipt_clear(&self->ran);
    receipt_clear(&self->end);
    context_release(self->context);
}

static const Class check_class = {.name = "clua.check", .release = release_check};

/* Shared virtual memory gets no copy, because other memory holds its address. */
static const Array *memory_at(lua_State *L, int index) {
    const Array *memory = memory_test(L, index);
    return memory && !memory->storage->block->svm ? memory : NULL;
}

static int add_argument(Check *self, const Parameter *parameter, const Array *memory) {
    const Storage *storage = memory->storage;
    int slot = 0;
    while (slot < self->copy_count && self->copies[slot].source->memory != storage->block->memory)
        slot++;
    GuardedCopy *copy = &self->copies[slot];
    if (slot == self->copy_count)
        self->copies[self->copy_count++] =
            (GuardedCopy){.parameter = parameter, .source = block_retain(storage->block)};
    if (parameter->writes && !copy->parameter->writes) copy->parameter = parameter;
    copy->size = max_size(copy->size, array_bytes(memory));
    copy->writable |= parameter->writes && storage->access != CL_MEM_READ_ONLY;
    copy->is_constant |= parameter->is_constant;
    copy->guard = poison_guard_word(copy->parameter->type, slot);
    return slot;
}

static Check *push_check(lua_State *L, Kernel *kernel) {
    size_t count = (size_t)kernel->parameter_count;
    Check *self = object_push(
        L, &check_class, sizeof *self + count * (sizeof(GuardedCopy) + sizeof(int)), VALUE_COUNT);
    self->context = context_retain(kernel->context);
    self->kernel = kernel;
    self->copy_of = (int *)(self->copies + count);
    lua_pushvalue(L, KERNEL_INDEX);
    lua_setiuservalue(L, -2, KERNEL_VALUE);
    for (int i = 0; i < kernel->parameter_count; i++) {
        const Parameter *parameter = &kernel->parameters[i];
        const Array *memory =
            parameter->kind == PARAMETER_POINTER ? memory_at(L, FIRST_ARGUMENT + i) : NULL;
        self->copy_of[i] = memory ? add_argument(self, parameter, memory) : NO_COPY;
    }
    return self;
}

/* Waits for all that comes before the launch. Returns false if a user event may block that. */
static bool reach_start(lua_State *L, Check *self, const Command *launch) {
    Context *context = self->context;
    submit(L, &(Command){COMMAND_MARKER, launch->queue, launch->wait, PREPARE,
                         .is_optional = launch->queue->out_of_order, .receipt = &self->start,
                         .uses = launch->uses, .use_count = launch->use_count});
    if (blockers_remain(&self->start.blockers)) return false;
    if (!self->start.event)
        return !context->has_outside_work || !user_events_block(context->handle);
    event_flush(self->start.event);
    if (!context->has_outside_work && !user_events_block(context->handle))
        check_status(L, clWaitForEvents(1, &self->start.event), "finish the queued work");
    else if (!user_events_outwait(L, context->handle, self->start.event)) return false;
    queue_note_drained(launch->queue);
    return true;
}

/* Sub-buffers that overlap would stop sharing memory if each had a copy. */
static bool overlaps_another(const Check *self, const GuardedCopy *copy) {
    Extent own = memory_extent(copy->source->memory);
    for (const GuardedCopy *other = self->copies; other < self->copies + self->copy_count;
         other++) {
        if (other == copy || !(copy->writable || other->writable)) continue;
        Extent extent = memory_extent(other->source->memory);
        if (extent.root == own.root && extent.offset < own.offset + copy->size &&
            own.offset < extent.offset + other->size)
            return true;
    }
    return false;
}

/* Not every driver says which sub-buffers lie on shared virtual memory, so any exposed one may. */
static bool may_lie_on_svm(const GuardedCopy *copy, const Command *launch) {
    for (size_t i = 0; i < launch->use_count && block_is_exposed(copy->source); i++)
        if (launch->uses[i].block->svm) return true;
    return false;
}

/* Adds the copies to the blocks that the launch uses. */
static void make_copies(lua_State *L, Check *self, Command *launch) {
    for (GuardedCopy *copy = self->copies; copy < self->copies + self->copy_count; copy++) {
        if (overlaps_another(self, copy) || may_lie_on_svm(copy, launch)) continue;
        if (self->is_sanitized && !copy->writable) continue; /* the twin did not write to it */
        copy->is_sanitized = self->is_sanitized;
        copy->needs_snapshot = self->is_postponed || block_is_exposed(copy->source) ||
                               block_denies_host(copy->source, false);
        copy->wants_guard_pages = self->context->state->owns_signals && !self->is_postponed;
        guarded_copy_make(L, copy, launch->queue);
        launch->uses[launch->use_count++] = (Use){copy->whole, true};
    }
}

static void bind_memory(lua_State *L, const Check *self, bool binds_copies) {
    for (int i = 0; i < self->kernel->parameter_count; i++) {
        if (self->copy_of[i] == NO_COPY) continue;
        const GuardedCopy *copy = &self->copies[self->copy_of[i]];
        const cl_mem *memory = binds_copies && copy->window ? &copy->window : &copy->source->memory;
        self->kernel->parameters[i].is_bound = false;
        check_status(L, clSetKernelArg(self->kernel->handle, (cl_uint)i, sizeof(cl_mem), memory),
                     PREPARE);
    }
}

static void watch_guard_pages(Check *self) {
    for (GuardedCopy *copy = self->copies; copy < self->copies + self->copy_count; copy++) {
        if (!copy->pages) continue;
        copy->pages->subject = copy->parameter->subject;
        copy->pages->next = self->watched;
        self->watched = copy->pages;
    }
    if (self->watched) guard_pages_watch(self->watched);
}

static void copy_receipt(lua_State *L, Receipt *copy, Receipt original) {
    check_status(L, clRetainEvent(original.event), PREPARE);
    *copy = original;
}

/* Queues the kernel and then each copy back, so that the last one ends the launch. A marker might
 * wait for unrelated work too. */
static void run(lua_State *L, Check *self, Command *launch) {
    Receipt *users_receipt = launch->receipt;
    bind_memory(L, self, true);
    watch_guard_pages(self);
    launch->receipt = &self->ran;
    submit(L, launch);
    bind_memory(L, self, false);
    copy_receipt(L, &self->end, self->ran);
    for (int i = 0; i < self->copy_count; i++)
        guarded_copy_write_back(L, &self->copies[i], &self->end);
    if (users_receipt) copy_receipt(L, users_receipt, self->ran);
}

/* Pushes a message if the launch did wrong. */
static bool push_fault(lua_State *L, const Check *self) {
    for (int i = 0; i < self->copy_count; i++)
        if (guarded_copy_push_fault(L, &self->copies[i])) return true;
    return false;
}

/* Pushes the list of postponed checks, and returns its length. */
static int push_postponed(lua_State *L) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &postponed_key);
    return (int)lua_rawlen(L, -1);
}

/* It never waits behind a user event that a script made, and unless it is `patient`, not behind
 * what might be the host's either. */
static bool comes_to_end(const Check *self, bool patient) {
    cl_context context = self->context->handle;
    if (fork_lost_drivers) return false;
    if (!event_is_pending(self->end.event)) return true;
    if (user_events_block(context) || (!patient && user_events_are_suspected(context)))
        return false;
    clWaitForEvents(1, &self->end.event);
    return true;
}

/* Takes the oldest postponed check that can finish off the list, and pushes it. */
static bool push_next_postponed(lua_State *L, bool patient) {
    int count = push_postponed(L), list = lua_gettop(L);
    for (int i = 1; i <= count; i++, lua_pop(L, 1)) {
        lua_rawgeti(L, list, i);
        if (!comes_to_end(lua_touserdata(L, -1), patient)) continue;
        for (; i <= count; i++) {
            lua_rawgeti(L, list, i + 1);
            lua_rawseti(L, list, i);
        }
        lua_remove(L, list);
        return true;
    }
    lua_pop(L, 1);
    return false;
}

/* Pushes the fault of the postponed check on top, with the line of its launch. A check keeps the
 * driver's context and its own buffers, so this works after the context was closed. */
static bool push_postponed_fault(lua_State *L) {
    const Check *self = lua_touserdata(L, -1);
    cl_int progress = CL_INVALID_EVENT;
    clGetEventInfo(self->ran.event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof progress, &progress,
                   NULL);
    if (progress != CL_COMPLETE) return false;
    lua_getiuservalue(L, -1, TWIN_VALUE);
    if (!sanitizer_resume(L, self->context) && !push_fault(L, self)) return false;
    lua_getiuservalue(L, -2, LOCATION_VALUE);
    lua_insert(L, -2);
    lua_concat(L, 2);
    return true;
}

static void raise_postponed_faults(lua_State *L, bool patient) {
    for (; push_next_postponed(L, patient); object_drop(L)) {
        if (!push_postponed_fault(L)) continue;
        object_close(L, -2);
        lua_error(L);
    }
}

/* Only a Lua state that closes with launches unsettled finalizes an open check. The exit status and
 * the streams are then another program's, so all that is left is a warning. */
static int warn_of_fault(lua_State *L) {
    lua_rawgeti(L, 1, 1);
    const Check *self = lua_touserdata(L, -1);
    lua_pushnil(L); /* a state that is closing cannot run a twin */
    lua_setiuservalue(L, -2, TWIN_VALUE);
    if (self->object.open && comes_to_end(self, false) && push_postponed_fault(L))
        lua_warning(L, lua_tostring(L, -1), false);
    return 0;
}

static void postpone(lua_State *L, int index) {
    /* This table is younger than the check, and so is finalized before it. */
    lua_createtable(L, 1, 1);
    lua_pushvalue(L, index);
    lua_rawseti(L, -2, 1);
    lua_pushcfunction(L, warn_of_fault);
    lua_setfield(L, -2, "__gc");
    lua_pushvalue(L, -1);
    lua_setmetatable(L, -2);
    lua_setiuservalue(L, index, FINALIZER_VALUE);

    push_user_location(L);
    lua_setiuservalue(L, index, LOCATION_VALUE);
    int count = push_postponed(L);
    lua_pushvalue(L, index);
    lua_rawseti(L, -2, count + 1);
}

static void finish(lua_State *L, int index) {
    Check *self = lua_touserdata(L, index);
    cl_int status = clWaitForEvents(1, &self->end.event);
    if (self->watched) guard_pages_unwatch(self->watched);
    self->watched = NULL;
    if (status != CL_SUCCESS)
        fail(L, "kernel '%s' did not complete: %s", self->kernel->name, status_name(status));
    queue_note_drained(self->end.queue);
    bool is_faulty = push_fault(L, self);
    object_close(L, index);
    if (is_faulty) fail_with_top(L);
    raise_postponed_faults(L, false);
}

void checked_launch(lua_State *L, Kernel *kernel, const Command *command) {
    int top = lua_gettop(L);
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    Check *self = push_check(L, kernel);
    Command launch = *command;
    launch.uses =
        push_scratch(L, (command->use_count + 2 * (size_t)kernel->parameter_count) * sizeof(Use));
    memcpy(launch.uses, command->uses, command->use_count * sizeof(Use));
    self->is_postponed = !reach_start(L, self, &launch);
    if (kernel->context->state->sanitizes && self->is_postponed) {
        sanitizer_postpone(L, kernel, &launch);
        lua_setiuservalue(L, top + 1, TWIN_VALUE);
    } else if (kernel->context->state->sanitizes) {
        self->is_sanitized = sanitizer_run(L, kernel, &launch);
    }
    make_copies(L, self, &launch);
    arguments_bind(L, kernel, &launch); /* a finalizer may have launched this kernel meanwhile */
    run(L, self, &launch);
    if (self->is_postponed) postpone(L, top + 1);
    else finish(L, top + 1);
    lua_settop(L, top);
}

/* core.settle_checks(): waits for the postponed launches that no user event blocks, and raises
 * their faults. Returns whether any are left. */
static int settle_checks(lua_State *L) {
    raise_postponed_faults(L, true);
    lua_pushboolean(L, push_postponed(L) > 0);
    return 1;
}

void checked_open(lua_State *L) {
    class_register(L, &check_class);
    lua_newtable(L);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &postponed_key);
    lua_pushcfunction(L, settle_checks);
    lua_setfield(L, -2, "settle_checks");
}
