/* A block is one OpenCL buffer or image, with what clua must know to keep its uses in order. */
#pragma once

#include "runtime/user_event.h"

/* A command that has been queued. */
typedef struct Receipt {
    struct Queue *queue; /* NULL if there is none */
    uint64_t number;     /* among the commands of the context; 0 once it is known to be complete */
    cl_event event;      /* NULL if none was asked for */
    Blockers blockers;
} Receipt;

/* Who else can reach a block's memory. block_move has the moves that are allowed. */
typedef enum Ownership {
    OWNED,   /* only clua, which may give an array another block */
    FIXED,   /* only clua, but the block stays put: a buffer, or shared virtual memory */
    SHARED,  /* the host holds the handle, and may use it at any time */
    LENT,    /* the host holds the handle, but leaves it alone until clua_pcall returns */
    EXPOSED, /* anyone may use it at any time, for good */
} Ownership;

typedef struct Block {
    int references;
    struct Context *context;
    cl_mem memory;
    size_t size;     /* the bytes asked for */
    size_t capacity; /* the bytes counted against the limit */
    uint64_t serial; /* never repeats in a context, unlike `memory` */
    Ownership ownership;
    cl_mem_flags host_limits; /* the CL_MEM_HOST_ flags that someone else made it with */
    Receipt last_use;
    struct HostView *view;
    /* While there is a view: gives the device the host's writes, before a command on the block. */
    void (*settle_view)(lua_State *L, struct Block *block, bool device_writes);
    void *svm; /* the shared virtual memory under `memory`, which the block owns */
    struct GuardPages *guard_pages; /* under `memory`, which frees them */
    int bin;                        /* of the pool, or NO_BIN if it is not to be reused */
    struct Block *next_in_bin, *previous_in_bin, *older, *newer; /* while idle */
} Block;

/* The other bins are by size, and no size has that one. */
enum { NO_BIN = -1, BIN_ON_GUARD_PAGES };

/* Changes the ownership if that move is allowed, and otherwise leaves it. */
void block_move(Block *block, Ownership to);

/* Whether others may use the memory now, so that neither the host nor an expression can keep it. */
static inline bool block_is_exposed(const Block *block) {
    return block->ownership == SHARED || block->ownership == EXPOSED;
}

static inline bool block_has_other_holders(const Block *block) {
    return block->ownership != OWNED && block->ownership != FIXED;
}

static inline bool block_denies_host(const Block *block, bool writes) {
    return block->host_limits & ~(writes ? CL_MEM_HOST_WRITE_ONLY : CL_MEM_HOST_READ_ONLY);
}

void block_require_host_access(lua_State *L, const Block *block, bool writes);

/* Whether the two lie in one buffer, so that OpenCL may refuse a copy between them. */
bool blocks_share_buffer(const Block *a, const Block *b);

/* How kernels may use a buffer or an image, as the option `access` spells it. */
cl_mem_flags access_option(lua_State *L, int options);
const char *access_name(cl_mem_flags flags);

/* Where a buffer lies in the one that is part of no other. */
typedef struct Extent {
    cl_mem root;
    size_t offset;
} Extent;

Extent memory_extent(cl_mem memory);

/* Releases the receipt's event, and makes it `replacement`, whose reference it takes over. */
static inline void receipt_replace(Receipt *receipt, Receipt replacement) {
    if (receipt->event) clReleaseEvent(receipt->event);
    *receipt = replacement;
}

static inline void receipt_clear(Receipt *receipt) { receipt_replace(receipt, (Receipt){0}); }
