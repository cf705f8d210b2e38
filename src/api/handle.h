/* OpenCL's handles as the raw API shows them, and the references that the script holds. */
#pragma once

#include "base/object.h"
#include "runtime/exit_guard.h"
#include "runtime/host_memory.h"
#include "runtime/user_event.h"

typedef enum HandleKind {
    PLATFORM,
    DEVICE,
    CONTEXT,
    QUEUE,
    MEM,
    PROGRAM,
    KERNEL,
    EVENT,
    SAMPLER,
} HandleKind;

extern const char *const handle_type_names[];

enum { MOST_KEPT = 64 };

typedef struct QueueState {
    ExitGuard guard; /* unused, with a null queue, if the queue is someone else's */
    uint64_t round;  /* changes, to a number never used before, whenever `kept` is emptied */
    size_t kept_count, kept_bytes;
    HostMemory *kept[MOST_KEPT]; /* that commands on the queue may still use */
} QueueState;

typedef enum Expected { EXPECT_ANY, EXPECT_MEM, EXPECT_SAMPLER } Expected;

/* Drivers hold no reference to a kernel's arguments. The handle's user value anchors these. */
typedef struct KernelState {
    cl_uint count;
    struct {
        const Object *value; /* a handle or shared memory, else NULL */
        Expected expected;
    } arguments[];
} KernelState;

typedef struct Handle {
    Object object;
    HandleKind kind;
    bool borrowed; /* it holds one more reference, which only closing or collection gives back */
    bool crossed;  /* a high-level object may stand for the same thing */
    int owned;     /* the references that the script may release */
    void *pointer;
    union {
        QueueState *queue;
        KernelState *kernel;
        UserEvent *user;
    };
} Handle;

extern const Class handle_class;

/* Both push nil for NULL. The first takes over a reference; the second leaves it to its owner. */
Handle *handle_push_created(lua_State *L, HandleKind kind, void *pointer);
Handle *handle_push_borrowed(lua_State *L, HandleKind kind, void *pointer);

/* Pushes a closed handle that compares equal to `handle`. */
void handle_push_ghost(lua_State *L, const Handle *handle);

/* Has the queue keep the memory until its present work is done. `round` is the caller's note of
 * when it last did so. */
void queue_keep_memory(Handle *queue, HostMemory *host, uint64_t *round);

/* Call once the queue is known to be idle. */
void queue_release_memory(Handle *queue);

/* Waits for a queue, unless an unset user event could make that endless. */
bool queue_drain(cl_command_queue queue);

/* Pushes the table of all open handles but events, which is weak, by address. */
void push_known_handles(lua_State *L);
