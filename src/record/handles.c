#include "record/handles.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { BUCKET_BITS = 16 };

static Entry *_Atomic buckets[1 << BUCKET_BITS];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static Entry *_Atomic *bucket_of(uintptr_t key) {
    const uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    return &buckets[key * golden_ratio >> (64 - BUCKET_BITS)];
}

void handles_lock(void) { pthread_mutex_lock(&lock); }

void handles_unlock(void) { pthread_mutex_unlock(&lock); }

/* A child of fork must not inherit the lock from a thread that it does not have. */
void handles_start(void) { pthread_atfork(handles_lock, handles_unlock, handles_unlock); }

bool handles_may_have(uintptr_t key) { return *bucket_of(key) != NULL; }

void *handles_find(EntryKind kind, uintptr_t key) {
    Entry *entry = *bucket_of(key);
    while (entry && (entry->key != key || entry->kind != kind)) entry = entry->next;
    return entry;
}

void handles_add(Entry *entry) {
    entry->next = *bucket_of(entry->key);
    *bucket_of(entry->key) = entry;
}

void handles_remove(const Entry *entry) {
    Entry *before = *bucket_of(entry->key);
    if (before == entry) {
        *bucket_of(entry->key) = entry->next;
        return;
    }
    while (before->next != entry) before = before->next;
    before->next = entry->next;
}

void handles_put(const Entry *entry, size_t size) {
    Entry *copy = malloc(size);
    handles_lock();
    Entry *old = handles_find(entry->kind, entry->key);
    if (old) handles_remove(old);
    if (copy) handles_add(memcpy(copy, entry, size));
    handles_unlock();
    free(old);
}
