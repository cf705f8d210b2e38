#include "graph/spares.h"

#include <stdlib.h>
#include <string.h>

#include "base/object.h"

#ifdef __SANITIZE_ADDRESS__
enum { MOST_SPARES = 0 }; /* reuse would hide a use after free */
#else
enum { MOST_SPARES = 8192 };
#endif

typedef struct Spare {
    struct Spares *home;
    struct Spare *next;
    char record[SPARE_SIZE];
} Spare;

/* Made before any array, so lua_close finalizes it after them. */
typedef struct Spares {
    Object object;
    Spare *first;
    int count;
} Spares;

static void release_spares(void *object) {
    Spares *spares = object;
    for (Spare *next; spares->first; spares->first = next) {
        next = spares->first->next;
        free(spares->first);
    }
}

static const Class spares_class = {.name = "clua.spares", .release = release_spares};
static const char spares_key;

void *spare_take(lua_State *L, size_t size) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &spares_key);
    Spares *spares = lua_touserdata(L, -1);
    lua_pop(L, 1);
    Spare *spare = spares->first;
    if (spare) {
        spares->first = spare->next;
        spares->count--;
    } else {
        spare = allocate(L, sizeof *spare);
        spare->home = spares;
    }
    return memset(spare->record, 0, size);
}

void spare_return(void *record) {
    Spare *spare = (Spare *)((char *)record - offsetof(Spare, record));
    Spares *spares = spare->home;
    if (spares->count >= MOST_SPARES || !spares->object.open) {
        free(spare);
        return;
    }
    spare->next = spares->first;
    spares->first = spare;
    spares->count++;
}

void spares_open(lua_State *L) {
    class_register(L, &spares_class);
    object_push(L, &spares_class, sizeof(Spares), 0);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &spares_key);
}
