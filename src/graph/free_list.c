#include "graph/free_list.h"

#include <stdlib.h>
#include <string.h>

#include "base/object.h"

#ifdef __SANITIZE_ADDRESS__
enum { MOST_KEPT = 0 }; /* reuse would hide a use after free */
#else
enum { MOST_KEPT = 8192 };
#endif

typedef struct Record {
    struct FreeList *home;
    struct Record *next;
    char bytes[RECORD_SIZE];
} Record;

/* Made before any array, so lua_close finalizes it after them. */
typedef struct FreeList {
    Object object;
    Record *first;
    int count;
} FreeList;

static void release_list(void *object) {
    FreeList *list = object;
    for (Record *next; list->first; list->first = next) {
        next = list->first->next;
        free(list->first);
    }
}

static const Class free_list_class = {.name = "clua.free_list", .release = release_list};
static const char free_list_key;

void *free_list_take(lua_State *L, size_t size) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &free_list_key);
    FreeList *list = lua_touserdata(L, -1);
    lua_pop(L, 1);
    Record *record = list->first;
    if (record) {
        list->first = record->next;
        list->count--;
    } else {
        record = allocate(L, sizeof *record);
        record->home = list;
    }
    return memset(record->bytes, 0, size);
}

void free_list_return(void *bytes) {
    Record *record = (Record *)((char *)bytes - offsetof(Record, bytes));
    FreeList *list = record->home;
    if (list->count >= MOST_KEPT || !list->object.open) {
        free(record);
        return;
    }
    record->next = list->first;
    list->first = record;
    list->count++;
}

void free_list_open(lua_State *L) {
    class_register(L, &free_list_class);
    object_push(L, &free_list_class, sizeof(FreeList), 0);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &free_list_key);
}
