/* How the table in functions.c describes a call, and one call on its way to the driver. */
#pragma once

#include <string.h>

#include "api/handle.h"
#include "api/pointer.h"

/* Every parameter and result of OpenCL is an integer or a pointer. */
typedef uintptr_t Word;
_Static_assert(sizeof(Word) == sizeof(cl_ulong), "the raw API needs a 64-bit system");

enum { MOST_PARAMETERS = 14 };

typedef enum Role {
    IN_UINT,
    IN_INT,
    IN_SIZE,
    IN_BITS,
    IN_BOOL,
    IN_BLOCKING,
    IN_HANDLE,
    IN_STRING,
    IN_HANDLES,
    IN_SIZES,
    IN_STRINGS,
    IN_SHARED_LIST,
    IN_PROPERTIES,
    IN_FORMAT,
    IN_DESCRIPTOR,
    IN_REGION,
    IN_SOURCE, /* memory or a string, which the call reads */
    IN_TARGET, /* memory, which the call may write */
    IN_SHARED, /* memory from clSVMAlloc */
    IN_VALUE,  /* like a source, or else a handle or a list of shared memory */
    IN_CALLBACK,
    IN_ANY, /* for the body to look at */
    OUT_STATUS,
    OUT_UINT,
    OUT_ULONG,
    OUT_EVENT,
    OUT_HANDLES, /* these three have as many entries as the next result says, if it is a count */
    OUT_FORMATS,
    OUT_STATUSES,
} Role;

typedef struct Call Call;

typedef struct Signature {
    const char *name; /* as in CL/cl.h; lists end with a null name */
    Role role;
    HandleKind kind;
    bool optional; /* it may be nil */
    /* The parameter, counted from 1, that gives a list's length or the bytes of memory. Without
     * one, a list has three entries. */
    int sized_by;
    size_t (*extent)(const Call *call); /* the bytes of memory, where that takes some computing */
} Signature;

typedef enum Returns { STATUS, NOTHING, NEW_HANDLE, ADDRESS, PUSHED_BY_BODY } Returns;

typedef void Body(lua_State *L, Call *call);

typedef struct Function {
    const char *name;
    size_t slot; /* its offset in a driver's dispatch table */
    Returns returns;
    HandleKind kind; /* of the handles that it creates */
    Body *body;      /* runs in place of call_driver */
    const Signature *parameters;
} Function;

extern const Function api_functions[];

struct Call {
    const Function *function;
    void *address;
    struct Mailbox *mailbox;
    int count, given; /* of parameters, and of Lua arguments */
    int status_at;    /* the position of errcode_ret, or 0 */
    bool blocks;
    unsigned memory_mask, result_mask; /* by position */
    const void *subject;               /* the first handle */
    Handle *queue;
    Blockers blockers; /* the unset user events in its wait list */
    Word result;
    Word words[MOST_PARAMETERS];
    int index[MOST_PARAMETERS]; /* on the Lua stack */
    union {
        Handle *handle;
        Pointer *pointer; /* NULL for a string */
        cl_ulong output;
    } values[MOST_PARAMETERS];
    size_t available[MOST_PARAMETERS]; /* bytes of memory */
    size_t arena_used;
    Word arena[48];
};

/* The argument at a position, which counts from 0, as a pointer. */
static inline void *call_pointer(const Call *call, int position) {
    return (void *)call->words[position]; // NOLINT(performance-no-int-to-ptr)
}

static inline void *call_result(const Call *call) {
    return (void *)call->result; // NOLINT(performance-no-int-to-ptr)
}

/* call.c */
void call_driver(Call *call);
cl_int call_status(const Call *call);

/* Gives the call this outcome without asking the driver. */
void call_set_status(Call *call, cl_int status);

/* Zeroed memory that lasts for the call. It may push scratch memory. */
static inline void *call_allocate(lua_State *L, Call *call, size_t size) {
    size_t words = size / sizeof(Word) + 1;
    Word *memory = call->arena + call->arena_used;
    if (words <= COUNT_OF(call->arena) - call->arena_used) call->arena_used += words;
    else memory = push_scratch(L, words * sizeof(Word));
    return memset(memory, 0, words * sizeof(Word));
}

_Noreturn void call_refuse(lua_State *L, const Call *call, int position, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

void push_api_function(lua_State *L, const Function *function, struct Mailbox *const *mailbox);

/* Pushes a table whose entries the caller sets from index 0, and which `#` counts. */
void push_c_list(lua_State *L);

/* inputs.c */

/* Reads the run of inputs that starts at `position` and at `index` on the stack. Returns the
 * position of its last. */
int read_inputs(lua_State *L, Call *call, int position, int index);

/* Pushes entry `i`, counted from 0, of a list argument. */
void push_list_entry(lua_State *L, int list, size_t i);

void push_image_format(lua_State *L, const cl_image_format *format);

/* platform.c: raises unless the driver behind `subject` has the function. */
void require_function(lua_State *L, const Function *function, const void *subject);
bool platform_has(const void *subject, size_t slot);

/* crossing.c: orders the call after high-level work on the memory object at `index`. */
void order_crossed_memory(lua_State *L, const Call *call, int index);
/* After a command with blockers was queued: has the high level refuse to wait behind it. */
void note_crossed_blockers(lua_State *L, const Call *call);
void crossing_open(lua_State *L);

/* callbacks.c */

/* Pushes the callback and returns true if there is one. */
bool push_callback(lua_State *L, const Call *call);

/* Pops the callback and `count` arguments for it, and calls the driver with `trampoline`, which
 * must post its last argument as a notice. */
void call_with_callback(lua_State *L, Call *call, int count, void (*trampoline)(void));

/* extents.c */
size_t rectangle_extent(const Call *call);
size_t image_transfer_extent(const Call *call);
size_t image_mapping_extent(const Call *call);
size_t fill_colour_extent(const Call *call);
size_t new_image_extent(const Call *call);

/* The bodies, by file. */
Body retain_body, release_body, finish_body, create_memory_body, create_queue_body, source_body,
    user_event_body, set_user_event_body, wait_for_events_body, image_to_buffer_body,
    fill_image_body, specialize_body;                                /* objects.c */
Body set_argument_body, clone_kernel_body, launch_body, native_body; /* kernels.c */
Body map_body, unmap_body, svm_allocate_body, svm_free_body,         /* mappings.c */
    enqueue_svm_free_body, svm_migrate_body;
Body query_body;                                                            /* queries.c */
Body create_context_body, build_body, destructor_body, event_callback_body; /* callbacks.c */
