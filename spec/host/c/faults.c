/* Counts what clua holds, and makes one chosen allocation or OpenCL call fail. The linker sends
 * each wrapped `name` to __wrap_name, and __real_name to the original. */
#include <errno.h>
#include <malloc.h>
#include <stdatomic.h>
#include <string.h>

#include "test_host.h"

// NOLINTBEGIN(bugprone-reserved-identifier,performance-no-int-to-ptr)

typedef enum Source { LUA_MEMORY, C_MEMORY, OPENCL } Source;

_Thread_local bool faults_armed;

static _Thread_local struct {
    Source source;
    lua_Integer calls, failing;
    const char *failed;
} plan;

/* Relaxed, so that counting orders no threads and hides no race from ThreadSanitizer. */
static atomic_long allocations, references, mappings;

static void count(atomic_long *counter, long change) {
    atomic_fetch_add_explicit(counter, change, memory_order_relaxed);
}

static bool fails(Source source, const char *name) {
    if (!faults_armed || source != plan.source) return false;
    /* Lua collects and asks once more before it gives up. */
    lua_Integer past = ++plan.calls - plan.failing;
    if (!plan.failing || past < 0 || past > (source == LUA_MEMORY)) return false;
    plan.failed = name;
    return true;
}

/* plan(source, n): the nth call from now fails; none if n is 0. */
int faults_plan(lua_State *L) {
    plan.source = (Source)luaL_checkoption(L, 1, NULL, (const char *[]){"lua", "c", "opencl", 0});
    plan.failing = luaL_checkinteger(L, 2);
    plan.calls = 0;
    plan.failed = NULL;
    return 0;
}

/* outcome(): the calls since `plan`, and the name of the one that failed. Ends the plan. */
int faults_outcome(lua_State *L) {
    plan.failing = 0;
    lua_pushinteger(L, plan.calls);
    lua_pushstring(L, plan.failed);
    return 2;
}

/* held(): allocations, OpenCL references, mappings, and the bytes of the process's heap. */
int faults_held(lua_State *L) {
    struct mallinfo2 heap = mallinfo2();
    lua_pushinteger(L, allocations);
    lua_pushinteger(L, references);
    lua_pushinteger(L, mappings);
    lua_pushinteger(L, (lua_Integer)heap.uordblks + (lua_Integer)heap.hblkhd);
    return 4;
}

void *__real_malloc(size_t size);
void *__real_calloc(size_t items, size_t size);
void *__real_realloc(void *memory, size_t size);
int __real_posix_memalign(void **memory, size_t alignment, size_t size);
void *__real_aligned_alloc(size_t alignment, size_t size);
void __real_free(void *memory);

static void *counted(void *memory) {
    count(&allocations, memory != NULL);
    return memory;
}

void __wrap_free(void *memory) {
    count(&allocations, -(memory != NULL));
    __real_free(memory);
}

void *__wrap_malloc(size_t size) {
    return fails(C_MEMORY, "malloc") ? NULL : counted(__real_malloc(size));
}

void *__wrap_calloc(size_t items, size_t size) {
    return fails(C_MEMORY, "calloc") ? NULL : counted(__real_calloc(items, size));
}

void *__wrap_realloc(void *memory, size_t size) {
    if (fails(C_MEMORY, "realloc")) return NULL;
    return memory ? __real_realloc(memory, size) : counted(__real_malloc(size));
}

void *__wrap_aligned_alloc(size_t alignment, size_t size) {
    return fails(C_MEMORY, "aligned_alloc") ? NULL : counted(__real_aligned_alloc(alignment, size));
}

int __wrap_posix_memalign(void **memory, size_t alignment, size_t size) {
    int status =
        fails(C_MEMORY, "posix_memalign") ? ENOMEM : __real_posix_memalign(memory, alignment, size);
    count(&allocations, status == 0);
    return status;
}

void *faults_lua_allocate(void *unused, void *memory, size_t old_size, size_t size) {
    (void)unused;
    if (!size) {
        __wrap_free(memory);
        return NULL;
    }
    if ((!memory || size > old_size) && fails(LUA_MEMORY, "lua_Alloc")) return NULL;
    return memory ? __real_realloc(memory, size) : counted(__real_malloc(size));
}

/* Every parameter of these calls travels as one machine word, so one wrapper fits each count. `z`
 * is the last: the status of a call that creates, or the event of one that enqueues. */
#define WORDS_1(T) T z
#define WORDS_2(T) T a, WORDS_1(T)
#define WORDS_3(T) T b, WORDS_2(T)
#define WORDS_4(T) T c, WORDS_3(T)
#define WORDS_5(T) T d, WORDS_4(T)
#define WORDS_6(T) T e, WORDS_5(T)
#define WORDS_7(T) T f, WORDS_6(T)
#define WORDS_9(T) T g, T h, WORDS_7(T)
#define WORDS_10(T) T i, WORDS_9(T)
#define WORDS_13(T) T j, T k, T l, WORDS_10(T)

#define WRAP(result, name, words)                                                                  \
    result __real_##name(WORDS_##words(uintptr_t));                                                \
    result __wrap_##name(WORDS_##words(uintptr_t))

#define RETURNS_OBJECT(name, words, counter)                                                       \
    WRAP(void *, name, words) {                                                                    \
        if (z) *(cl_int *)z = CL_OUT_OF_RESOURCES;                                                 \
        void *made = fails(OPENCL, #name) ? NULL : __real_##name(WORDS_##words());                 \
        count(&counter, made != NULL);                                                             \
        return made;                                                                               \
    }

#define RETURNS_STATUS(name, words, can_fail, counter, change)                                     \
    WRAP(cl_int, name, words) {                                                                    \
        if (can_fail && fails(OPENCL, #name)) return CL_OUT_OF_RESOURCES;                          \
        cl_int status = __real_##name(WORDS_##words());                                            \
        if (status == CL_SUCCESS) count(&counter, change);                                         \
        return status;                                                                             \
    }

/* A wait fails because a command did, so nothing is left running. */
#define WAITS(name, words)                                                                         \
    WRAP(cl_int, name, words) {                                                                    \
        cl_int status = __real_##name(WORDS_##words());                                            \
        return fails(OPENCL, #name) ? CL_OUT_OF_RESOURCES : status;                                \
    }

/* Nothing can be done about a failure to let go, so those calls are only counted. */
#define RELEASES(name) RETURNS_STATUS(name, 1, false, references, -1)
#define UNMAPS(name, words) RETURNS_STATUS(name, words, false, mappings, -1)
#define CREATES(name, words) RETURNS_OBJECT(name, words, references)
#define MAPS(name, words) RETURNS_OBJECT(name, words, mappings)
#define RETAINS(name) RETURNS_STATUS(name, 1, true, references, 1)
#define ENQUEUES(name, words) RETURNS_STATUS(name, words, true, references, z != 0)
#define OTHER(name, words) RETURNS_STATUS(name, words, true, references, 0)

#include "calls.inc"

// NOLINTEND(bugprone-reserved-identifier,performance-no-int-to-ptr)
