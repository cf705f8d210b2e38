/* A command, described in full, so that submit can give each the same care. */
#pragma once

#include "runtime/host_memory.h"
#include "runtime/queue.h"

typedef enum CommandKind {
    COMMAND_MARKER,  /* with no wait list, it follows all earlier work even out of order */
    COMMAND_BARRIER, /* a marker that all later work follows */
    COMMAND_KERNEL,
    COMMAND_COPY,     /* from `source` to `target` */
    COMMAND_FILL,     /* `target`, with the pattern at `source.host` */
    COMMAND_MAP,      /* `target`; it sets the target's `host` and pitches */
    COMMAND_UNMAP,    /* `target` from its `host` */
    COMMAND_FREE_SVM, /* at `target.host` */
    COMMAND_NATIVE,   /* has a thread of the driver call `native` */
    COMMAND_BATCH,    /* calls `batch`, which queues several commands itself, as a library does */
} CommandKind;

/* Where a command reads or writes: in a buffer, in an image, or on the host. */
typedef struct Place {
    Block *block; /* NULL for the host, and for memory that the caller keeps in order itself */
    cl_mem memory;
    void *host;
    size_t offset;        /* in a buffer, in bytes */
    const size_t *origin; /* in an image, in pixels */
    size_t row, slice;    /* the pitches of a rectangle in a buffer */
} Place;

static inline Place place_in(Block *block, size_t offset) {
    return (Place){block, block->memory, .offset = offset};
}

static inline Place place_on_host(const void *host) { return (Place){.host = (void *)host}; }

typedef struct Use {
    Block *block;
    bool writes;
} Use;

typedef struct WaitList {
    cl_uint count;
    const cl_event *events;
    Blockers blockers;
} WaitList;

typedef struct Grid {
    cl_uint dimensions;
    bool has_group, has_offset;
    size_t global[3], group[3], offset[3];
} Grid;

typedef struct Command {
    CommandKind kind;
    Queue *queue;
    WaitList wait;
    const char *action; /* an error reads "cannot ACTION" */
    const char *name;   /* in profiles, which leave out a command that has none */
    bool waits;         /* submit returns once it is complete */
    bool is_optional;   /* a marker or barrier that is left out if it has nothing to wait for */
    bool serves_view;   /* it moves the host's view of its blocks, which must then be left alone */
    Receipt *receipt;   /* gets a reference to the event */
    HostMemory *keeps;  /* alive until the command is complete */

    Place source, target;
    size_t bytes;
    const size_t *region; /* of an image in pixels, or of a rectangle; NULL for a run of bytes */
    size_t pattern_size;
    cl_map_flags map_flags;

    Use *uses; /* the blocks beside those of the two places */
    size_t use_count;
    cl_kernel kernel;
    const Grid *grid;
    uint64_t *listed; /* see state_note_launch */
    bool may_fault;   /* the kernel has been given the queue's record of faults */

    void(CL_CALLBACK *native)(void *address_of_data);
    cl_int (*batch)(const struct Command *command);
    void *data;
} Command;

/* The OpenCL call for any kind but a batch. Only submit, and a batch, may use it. */
cl_int command_enqueue(Command *command, WaitList wait, cl_event *event);
