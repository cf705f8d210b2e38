#include "launch/inspection.h"

#include <sched.h>
#include <time.h>

#include "base/modules.h"
#include "graph/array.h"
#include "launch/simulator.h"
#include "runtime/gate.h"
#include "runtime/poison.h"

/* A host, or the raw API, can hold a queue up with a user event without clua knowing. If earlier
 * work takes longer than this, the launch returns, and is inspected later. The second limit applies
 * while some work of the context is known to wait for such an event. */
#define PATIENCE_SECONDS 10.0
#define WARY_PATIENCE_SECONDS 1.0

enum {
    KERNEL_VALUE = 1,
    LOCATION_VALUE,
    WITNESS_VALUE,
    VALUE_COUNT = WITNESS_VALUE,
    NO_STAGE = -1
};

struct Inspection {
    Object object;
    Context *context;
    Kernel *kernel;
    bool is_postponed;
    cl_event ran;
    Chain chain;
    Fence *watched;
    int *stage_of; /* by parameter */
    int stage_count;
    Stage stages[];
};

/* What the inspections of a context share. */
typedef struct Shared {
    Attachment attachment;
    cl_command_queue idle_queue; /* for reading results: nothing of the user's can hold it up */
    cl_event overdue;            /* earlier work that outlasted our patience */
} Shared;

static const char postponed_key;

static void release_inspection(void *object) {
    Inspection *self = object;
    if (self->watched) fence_unwatch(self->watched); /* the driver refused the launch */
    for (int i = 0; i < self->stage_count; i++) stage_release(self->context, &self->stages[i]);
    if (self->ran) clReleaseEvent(self->ran);
    if (self->chain.last) clReleaseEvent(self->chain.last);
    context_release(self->context);
}

static const Class inspection_class = {.name = "clua.inspection", .release = release_inspection};

static void release_shared(Attachment *attachment) {
    const Shared *shared = (Shared *)attachment;
    if (shared->idle_queue) clReleaseCommandQueue(shared->idle_queue);
    if (shared->overdue) clReleaseEvent(shared->overdue);
}

static Shared *shared_of(lua_State *L, Context *context) {
    static const char key;
    return context_attachment(L, context, &key, sizeof(Shared), release_shared);
}

static cl_command_queue idle_queue(lua_State *L, Context *context) {
    Shared *shared = shared_of(L, context);
    cl_int status = CL_SUCCESS;
    if (!shared->idle_queue)
        shared->idle_queue = clCreateCommandQueue(context->handle, context->device, 0, &status);
    check_status(L, status, "create a queue");
    return shared->idle_queue;
}

static bool succeeded(cl_event event) {
    cl_int progress = CL_INVALID_EVENT;
    clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof progress, &progress, NULL);
    return progress == CL_COMPLETE;
}

/* Pushes the list of inspections that had to wait. */
static int push_postponed(lua_State *L) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &postponed_key);
    return (int)lua_rawlen(L, -1);
}

static bool any_overdue(lua_State *L, Context *context) {
    Shared *shared = shared_of(L, context);
    if (shared->overdue && !event_is_pending(shared->overdue)) {
        clReleaseEvent(shared->overdue);
        shared->overdue = NULL;
    }
    return shared->overdue;
}

/* Shared virtual memory has no stand-in, because other memory holds its address. */
static const Array *memory_at(lua_State *L, int index) {
    const Array *memory = object_test(L, index, &array_class);
    if (!memory) memory = object_test(L, index, &buffer_class);
    return memory && !memory->storage->block->svm ? memory : NULL;
}

static int add_argument(Inspection *self, const Parameter *parameter, const Array *memory) {
    const Storage *storage = memory->storage;
    int slot = 0;
    while (slot < self->stage_count && self->stages[slot].source != storage->block->memory) slot++;
    Stage *stage = &self->stages[slot];
    if (slot == self->stage_count)
        self->stages[self->stage_count++] =
            (Stage){.parameter = parameter, .source = storage->block->memory};
    if (parameter->writes && !stage->parameter->writes) stage->parameter = parameter;
    stage->size = max_size(stage->size, array_bytes(memory));
    stage->access = storage->access;
    stage->writable |= parameter->writes && storage->access != CL_MEM_READ_ONLY;
    stage->is_constant |= parameter->is_constant;
    stage->needs_snapshot |= storage->exposed;
    stage->guard = poison_guard_word(stage->parameter->type, slot);
    return slot;
}

typedef struct Extent {
    cl_mem root;
    size_t offset;
} Extent;

static Extent extent_of(cl_mem memory) {
    Extent extent = {0};
    clGetMemObjectInfo(memory, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &extent.root, NULL);
    clGetMemObjectInfo(memory, CL_MEM_OFFSET, sizeof extent.offset, &extent.offset, NULL);
    return extent.root ? extent : (Extent){memory, 0};
}

/* Sub-buffers that overlap would stop sharing memory if each had a stand-in. */
static bool overlaps_another(const Inspection *self, const Stage *stage) {
    Extent own = extent_of(stage->source);
    for (const Stage *other = self->stages; other < self->stages + self->stage_count; other++) {
        if (other == stage || !(stage->writable || other->writable)) continue;
        Extent extent = extent_of(other->source);
        if (extent.root == own.root && extent.offset < own.offset + stage->size &&
            own.offset < extent.offset + other->size)
            return true;
    }
    return false;
}

static bool ends_soon(const Context *context, cl_event event) {
    double patience = gates_pending(context->handle) ? WARY_PATIENCE_SECONDS : PATIENCE_SECONDS;
    double start = clock_seconds();
    while (event_is_pending(event)) {
        double waited = clock_seconds() - start;
        if (waited > patience) return false;
        if (waited < 2e-4) sched_yield();
        else nanosleep(&(struct timespec){.tv_nsec = (long)(waited * 1e9 / 64)}, NULL);
    }
    return true;
}

Inspection *inspection_push(lua_State *L, int kernel_index, int first_argument) {
    Kernel *kernel = lua_touserdata(L, kernel_index);
    size_t count = (size_t)kernel->parameter_count;
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    Inspection *self = object_push(
        L, &inspection_class, sizeof *self + count * (sizeof(Stage) + sizeof(int)), VALUE_COUNT);
    self->context = context_retain(kernel->context);
    self->kernel = kernel;
    self->stage_of = (int *)(self->stages + count);
    lua_pushvalue(L, kernel_index);
    lua_setiuservalue(L, -2, KERNEL_VALUE);
    for (int i = 0; i < kernel->parameter_count; i++) {
        const Parameter *parameter = &kernel->parameters[i];
        const Array *memory =
            parameter->kind == PARAMETER_POINTER ? memory_at(L, first_argument + i) : NULL;
        self->stage_of[i] = memory ? add_argument(self, parameter, memory) : NO_STAGE;
    }
    self->is_postponed = any_overdue(L, self->context);
    bool may_wait = self->is_postponed || gates_pending(self->context->handle);
    for (Stage *stage = self->stages; stage < self->stages + self->stage_count; stage++) {
        stage->needs_snapshot |= may_wait;
        stage->wants_fence = self->context->state->owns_signals && !may_wait;
        if (!overlaps_another(self, stage)) stage_allocate(L, self->context, stage);
    }
    return self;
}

static cl_int for_stages(Inspection *self, cl_int (*step)(const Stage *, Chain *)) {
    cl_int status = CL_SUCCESS;
    for (int i = 0; i < self->stage_count && status == CL_SUCCESS; i++)
        if (self->stages[i].window) status = step(&self->stages[i], &self->chain);
    return status;
}

/* A marker with no list waits for the whole queue, which one that is out of order does not owe. */
static cl_int start_chain(Inspection *self, const Range *range) {
    Chain *chain = &self->chain;
    chain->queue = range->queue->handle;
    if (range->queue->out_of_order && !range->wait_count) return CL_SUCCESS;
    return chain_advance(chain, clEnqueueMarkerWithWaitList(chain->queue, range->wait_count,
                                                            range->wait, &chain->next));
}

/* Waits for all that comes before the launch, or else postpones the inspection. */
static void reach_start(lua_State *L, Inspection *self, const Range *range) {
    self->is_postponed |= range->held_by || queue_holds(range->queue, UINT64_MAX);
    if (self->is_postponed || !self->chain.last) return;
    clFlush(self->chain.queue);
    if (ends_soon(self->context, self->chain.last)) {
        queue_note_drained(range->queue);
        return;
    }
    self->is_postponed = true;
    if (clRetainEvent(self->chain.last) == CL_SUCCESS)
        shared_of(L, self->context)->overdue = self->chain.last;
    /* It is too late for a snapshot, and the source may have changed by the inspection. */
    for (Stage *stage = self->stages; stage < self->stages + self->stage_count; stage++)
        stage->is_compared &= stage->needs_snapshot;
}

static cl_int bind_stages(const Inspection *self, bool stand_ins) {
    cl_int status = CL_SUCCESS;
    for (int i = 0; i < self->kernel->parameter_count && status == CL_SUCCESS; i++) {
        if (self->stage_of[i] == NO_STAGE) continue;
        const Stage *stage = &self->stages[self->stage_of[i]];
        self->kernel->parameters[i].is_bound = false;
        status = clSetKernelArg(self->kernel->handle, (cl_uint)i, sizeof(cl_mem),
                                stand_ins && stage->window ? &stage->window : &stage->source);
    }
    return status;
}

static void watch_fences(Inspection *self) {
    for (Stage *stage = self->stages; stage < self->stages + self->stage_count; stage++) {
        if (!stage->fence) continue;
        stage->fence->subject = stage->parameter->subject;
        stage->fence->next = self->watched;
        self->watched = stage->fence;
    }
    if (self->watched) fence_watch(self->watched);
}

static void copy_in(lua_State *L, Inspection *self) {
    if (!self->context->state->simulated || self->is_postponed) {
        check_status(L, for_stages(self, stage_copy_in), "prepare a checked launch");
        return;
    }
    for (const Stage *stage = self->stages; stage < self->stages + self->stage_count; stage++)
        if (stage->window) simulator_copy_in(L, self->context, stage, &self->chain);
}

cl_event *inspection_begin(lua_State *L, Inspection *self, Range *range) {
    cl_int status = start_chain(self, range);
    if (status == CL_SUCCESS) status = for_stages(self, stage_fill_guards);
    check_status(L, status, "prepare a checked launch");
    reach_start(L, self, range);
    copy_in(L, self);
    check_status(L, bind_stages(self, true), "prepare a checked launch");
    if (!self->is_postponed) watch_fences(self);
    range->wait_count = self->chain.last != NULL;
    range->wait = self->chain.last ? &self->chain.last : NULL;
    return &self->ran;
}

static cl_int queue_copies_out(Inspection *self) {
    cl_int status = chain_advance(&self->chain, clRetainEvent(self->chain.next = self->ran));
    if (status == CL_SUCCESS) status = bind_stages(self, false);
    return status == CL_SUCCESS ? for_stages(self, stage_copy_out) : status;
}

/* Pushes a message if the launch did wrong. Oclgrind's comes first, because it has a line. */
static bool push_fault(lua_State *L, const Inspection *self) {
    if (self->context->state->simulated) {
        char name[1024] = ""; /* as the driver knows it */
        if (self->kernel->object.open)
            clGetKernelInfo(self->kernel->handle, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
        lua_pushstring(L, name);
        module_call(L, "clua.testing.oclgrind", "new_faults", 1, 1);
        if (!lua_isnil(L, -1)) return true;
        lua_pop(L, 1);
    }
    for (const Stage *stage = self->stages; stage < self->stages + self->stage_count; stage++)
        if (stage->window && stage_push_fault(L, stage, idle_queue(L, self->context))) return true;
    return false;
}

/* A user event that a script made is never waited for, and with `patient` unset nothing else that
 * might be one. */
static bool comes_to_end(lua_State *L, const Inspection *self, bool patient) {
    if (!event_is_pending(self->chain.last)) return true;
    if (gates_pending(self->context->handle) || (!patient && any_overdue(L, self->context)))
        return false;
    clWaitForEvents(1, &self->chain.last);
    return true;
}

/* Takes the oldest postponed inspection that can finish off the list, and pushes it. */
static const Inspection *push_next_postponed(lua_State *L, bool patient) {
    int count = push_postponed(L), list = lua_gettop(L);
    for (int i = 1; i <= count; i++) {
        lua_rawgeti(L, list, i);
        const Inspection *self = lua_touserdata(L, -1);
        if (comes_to_end(L, self, patient)) {
            for (; i <= count; i++) {
                lua_rawgeti(L, list, i + 1);
                lua_rawseti(L, list, i);
            }
            lua_remove(L, list);
            return self;
        }
        lua_pop(L, 1);
    }
    lua_pop(L, 1);
    return NULL;
}

/* Pushes the fault of the postponed inspection on top, with the line of its launch. An inspection
 * keeps the driver's context and its own buffers, so this works after the context was closed. */
static bool push_postponed_fault(lua_State *L) {
    const Inspection *self = lua_touserdata(L, -1);
    if (!succeeded(self->ran) || !push_fault(L, self)) return false;
    lua_getiuservalue(L, -2, LOCATION_VALUE);
    lua_insert(L, -2);
    lua_concat(L, 2);
    return true;
}

static void raise_postponed_faults(lua_State *L, bool patient) {
    for (; push_next_postponed(L, patient); array_drop(L)) {
        if (!push_postponed_fault(L)) continue;
        object_close(L, -2);
        lua_error(L);
    }
}

/* Only a Lua state that closes with launches unsettled finalizes an open inspection. The exit
 * status and the streams are then another program's, so all that is left is a warning. */
static int testify(lua_State *L) {
    lua_rawgeti(L, 1, 1);
    const Inspection *self = lua_touserdata(L, -1);
    if (self->object.open && comes_to_end(L, self, false) && push_postponed_fault(L))
        lua_warning(L, lua_tostring(L, -1), false);
    return 0;
}

/* The witness is younger than the inspection, and so is finalized before it. */
static void add_witness(lua_State *L, int index) {
    lua_createtable(L, 1, 1);
    lua_pushvalue(L, index);
    lua_rawseti(L, -2, 1);
    lua_pushcfunction(L, testify);
    lua_setfield(L, -2, "__gc");
    lua_pushvalue(L, -1);
    lua_setmetatable(L, -2);
    lua_setiuservalue(L, index, WITNESS_VALUE);
}

static void postpone(lua_State *L, int index) {
    add_witness(L, index);
    push_user_location(L);
    lua_setiuservalue(L, index, LOCATION_VALUE);
    int count = push_postponed(L);
    lua_pushvalue(L, index);
    lua_rawseti(L, -2, count + 1);
    lua_pop(L, 1);
}

void inspection_end(lua_State *L, int index, const Range *range, cl_event *event) {
    Inspection *self = lua_touserdata(L, index);
    cl_int status = event ? clRetainEvent(self->ran) : CL_SUCCESS;
    if (event && status == CL_SUCCESS) *event = self->ran;
    if (status == CL_SUCCESS) status = queue_copies_out(self);
    if (status == CL_SUCCESS && self->is_postponed) {
        postpone(L, index);
        return;
    }
    if (status == CL_SUCCESS) status = clWaitForEvents(1, &self->chain.last);
    if (self->watched) fence_unwatch(self->watched);
    self->watched = NULL;
    if (status != CL_SUCCESS)
        fail(L, "kernel '%s' did not complete: %s", self->kernel->name, status_name(status));
    queue_note_drained(range->queue);
    bool is_faulty = push_fault(L, self);
    object_close(L, index);
    if (is_faulty) fail_with_top(L);
    raise_postponed_faults(L, false);
}

/* core.settle_checks(): waits for the postponed launches that no user event holds up, and raises
 * their faults. Returns whether any are left. */
static int settle_checks(lua_State *L) {
    raise_postponed_faults(L, true);
    lua_pushboolean(L, push_postponed(L) > 0);
    return 1;
}

void inspection_open(lua_State *L) {
    class_register(L, &inspection_class);
    lua_newtable(L);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &postponed_key);
    lua_pushcfunction(L, settle_checks);
    lua_setfield(L, -2, "settle_checks");
}
