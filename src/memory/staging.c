/* The host's side of a transfer that does not wait. NVIDIA's driver blocks on ordinary memory, and
 * pinning takes longer than the transfer, so a context keeps its pinned memory for reuse. On a CPU
 * that saves the page faults of fresh memory. */
#include "memory/command.h"

enum { SLOT_COUNT = 16 };
#define WORTH_PINNING (64 * KIB)
#define MOST_PINNED (1024 * MIB)

typedef struct Slot {
    cl_mem memory;
    size_t capacity;
    Loan *loan; /* the slot is free when it holds the only reference */
} Slot;

typedef struct Staging {
    Attachment attachment;
    cl_command_queue queue; /* of its own, so that mapping waits for no other work */
    size_t total, limit;
    Slot slots[SLOT_COUNT];
} Staging;

static bool is_free(const Slot *slot) {
    return slot->loan && atomic_load(&slot->loan->references) == 1;
}

static void empty_slot(Staging *staging, Slot *slot) {
    if (slot->memory) {
        clEnqueueUnmapMemObject(staging->queue, slot->memory, slot->loan->data, 0, NULL, NULL);
        clFinish(staging->queue);
        clReleaseMemObject(slot->memory);
    }
    loan_release(slot->loan);
    staging->total -= slot->capacity;
    *slot = (Slot){0};
}

static void release_staging(Attachment *attachment) {
    Staging *staging = (Staging *)attachment;
    for (int i = 0; i < SLOT_COUNT; i++) empty_slot(staging, &staging->slots[i]);
    if (staging->queue) clReleaseCommandQueue(staging->queue);
}

static Slot *find_free(Staging *staging, size_t capacity) {
    for (Slot *slot = staging->slots; slot < staging->slots + SLOT_COUNT; slot++)
        if (slot->capacity == capacity && is_free(slot)) return slot;
    return NULL;
}

/* An empty slot, with room for `capacity` under the limit; or NULL. */
static Slot *make_room(Staging *staging, size_t capacity) {
    Slot *vacant = NULL;
    for (Slot *slot = staging->slots + SLOT_COUNT - 1; slot >= staging->slots; slot--) {
        if (is_free(slot) && (!vacant || staging->total + capacity > staging->limit))
            empty_slot(staging, slot);
        if (!slot->loan) vacant = slot;
    }
    return staging->total + capacity <= staging->limit ? vacant : NULL;
}

static Slot *pin(lua_State *L, const Context *context, Staging *staging, size_t capacity) {
    if (!staging->queue)
        staging->queue = clCreateCommandQueue(context->handle, context->device, 0, NULL);
    Slot *slot = staging->queue ? make_room(staging, capacity) : NULL;
    if (!slot) return NULL;
    slot->loan = loan_create_view(L);
    cl_mem memory = clCreateBuffer(context->handle, CL_MEM_ALLOC_HOST_PTR, capacity, NULL, NULL);
    if (memory)
        slot->loan->data =
            clEnqueueMapBuffer(staging->queue, memory, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                               capacity, 0, NULL, NULL, NULL);
    if (!slot->loan->data) {
        if (memory) clReleaseMemObject(memory);
        empty_slot(staging, slot);
        return NULL;
    }
    slot->memory = memory;
    staging->total += slot->capacity = capacity;
    return slot;
}

Loan *staging_loan(lua_State *L, Context *context, size_t size) {
    static const char key;
    size_t limit = min_size(MOST_PINNED, context->pool.limit / 8);
    if (size < WORTH_PINNING || size > limit) return loan_create(L, size);
    Staging *staging = context_attachment(L, context, &key, sizeof *staging, release_staging);
    staging->limit = limit;
    size_t capacity = (size_t)2 << (63 - __builtin_clzll(size - 1));
    if (!find_free(staging, capacity)) pace_collector(L, size); /* events of old reads hold slots */
    Slot *slot = find_free(staging, capacity);
    if (!slot) slot = pin(L, context, staging, capacity);
    if (!slot) return loan_create(L, size);
    slot->loan->size = size;
    return loan_retain(slot->loan);
}
