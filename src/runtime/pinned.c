#include "runtime/pinned.h"

#include "runtime/submit.h"

enum { SLOT_COUNT = 16 };
#define WORTH_PINNING (64 * KIB)
#define MOST_PINNED (1024 * MIB)

cl_int pinned_create(Queue *aside, size_t size, Pinned *pinned) {
    cl_int status;
    cl_mem memory =
        clCreateBuffer(aside->context->handle, CL_MEM_ALLOC_HOST_PTR, size, NULL, &status);
    if (!memory) return status;
    Command map = {COMMAND_MAP,   aside,
                   .waits = true, .target = {.memory = memory},
                   .bytes = size, .map_flags = CL_MAP_READ | CL_MAP_WRITE};
    status = submit_quietly(&map);
    if (status == CL_SUCCESS) *pinned = (Pinned){aside, memory, map.target.host};
    else clReleaseMemObject(memory);
    return status;
}

void pinned_destroy(Pinned *pinned) {
    if (!pinned->memory) return;
    submit_quietly(&(Command){COMMAND_UNMAP, pinned->queue,
                              .target = {.memory = pinned->memory, .host = pinned->data}});
    queue_finish(pinned->queue);
    clReleaseMemObject(pinned->memory);
}

typedef struct Slot {
    Pinned pinned;
    size_t capacity;
    HostMemory *host; /* the slot is free when it holds the only reference */
} Slot;

/* Pinning takes longer than a transfer, so a context keeps its pinned memory for reuse. */
typedef struct Slots {
    Attachment attachment;
    size_t total, limit;
    Slot all[SLOT_COUNT];
} Slots;

static bool is_free(const Slot *slot) {
    return slot->host && atomic_load(&slot->host->references) == 1;
}

static void empty_slot(Slots *slots, Slot *slot) {
    pinned_destroy(&slot->pinned);
    host_memory_release(slot->host);
    slots->total -= slot->capacity;
    *slot = (Slot){0};
}

static void release_slots(Attachment *attachment) {
    Slots *slots = (Slots *)attachment;
    for (int i = 0; i < SLOT_COUNT; i++) empty_slot(slots, &slots->all[i]);
}

static Slot *find_free(Slots *slots, size_t capacity) {
    for (Slot *slot = slots->all; slot < slots->all + SLOT_COUNT; slot++)
        if (slot->capacity == capacity && is_free(slot)) return slot;
    return NULL;
}

/* An empty slot, with room for `capacity` under the limit; or NULL. */
static Slot *make_room(Slots *slots, size_t capacity) {
    Slot *vacant = NULL;
    for (int i = SLOT_COUNT - 1; i >= 0; i--) {
        Slot *slot = &slots->all[i];
        if (is_free(slot) && (!vacant || slots->total + capacity > slots->limit))
            empty_slot(slots, slot);
        if (!slot->host) vacant = slot;
    }
    return slots->total + capacity <= slots->limit ? vacant : NULL;
}

static Slot *pin(lua_State *L, Context *context, Slots *slots, size_t capacity) {
    Queue *aside = queue_aside(L, context);
    Slot *slot = make_room(slots, capacity);
    if (!slot) return NULL;
    slot->host = host_memory_create_view(L);
    if (pinned_create(aside, capacity, &slot->pinned) != CL_SUCCESS) {
        empty_slot(slots, slot);
        return NULL;
    }
    slot->host->data = slot->pinned.data;
    slots->total += slot->capacity = capacity;
    return slot;
}

HostMemory *pinned_acquire(lua_State *L, Context *context, size_t size) {
    static const char key;
    size_t limit = min_size(MOST_PINNED, context->pool.limit / 8);
    if (size < WORTH_PINNING || size > limit) return host_memory_create(L, size);
    Slots *slots = context_attachment(L, context, &key, sizeof *slots, release_slots);
    slots->limit = limit;
    size_t capacity = (size_t)2 << (63 - __builtin_clzll(size - 1));
    if (!find_free(slots, capacity)) pace_collector(L, size); /* events of old reads hold slots */
    Slot *slot = find_free(slots, capacity);
    if (!slot) slot = pin(L, context, slots, capacity);
    if (!slot) return host_memory_create(L, size);
    slot->host->size = size;
    return host_memory_retain(slot->host);
}
