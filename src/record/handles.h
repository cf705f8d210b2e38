/* What the layer knows of the app's handles, for all its threads. The lock is never held during a
 * call of the driver, whose callbacks take it. */
#pragma once

#include "base/base.h"

typedef enum EntryKind {
    ENTRY_MEMORY,
    ENTRY_SAMPLER,
    ENTRY_PROGRAM,
    ENTRY_KERNEL,
    ENTRY_RECORDED, /* a build and a kernel's name, by their hash, of which no more is wanted */
    ENTRY_EVENT,
} EntryKind;

/* The first member of what is kept for a handle. */
typedef struct Entry {
    struct Entry *next;
    uintptr_t key;
    EntryKind kind;
} Entry;

void handles_start(void);

/* False for nearly every key that has no entry. It takes no lock, so that an app whose launches
 * are recorded runs at its own speed. */
bool handles_may_have(uintptr_t key);

void handles_lock(void);
void handles_unlock(void);

/* These need the lock. Of several entries with one key, the latest is found. */
void *handles_find(EntryKind kind, uintptr_t key);
void handles_add(Entry *entry);
void handles_remove(const Entry *entry);

/* Takes the lock, and stores a copy of `size` bytes that start with an Entry. It replaces an entry
 * with the same key, which a handle that is gone has left. */
void handles_put(const Entry *entry, size_t size);
