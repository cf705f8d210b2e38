/* The C interface of clua, a Lua-scriptable OpenCL toolkit.
 *
 * No clua_ function raises a Lua error. Like lua_pcall, each returns LUA_OK, or else an error code
 * with the message pushed. Each needs four free stack slots. */
#ifndef CLUA_H
#define CLUA_H

#include <stddef.h>

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#endif
#include <CL/cl.h>

#ifdef __cplusplus
extern "C" {
#endif

#include <lua.h>

#define CLUA_API __attribute__((visibility("default")))
#define CLUA_MAX_RANK 8

/* Zero is the default of every member. */
typedef struct clua_options {
    cl_command_queue queue;      /* scripts use it and its context; else clua opens its own */
    size_t memory_limit;         /* the most bytes that clua allocates in any one context */
    const char *cache_directory; /* for built programs; "" turns the cache off */
    int double_precision;        /* makes the type "real" double */
} clua_options;

/* A script's array, in row-major order from the start of `memory`. */
typedef struct clua_array {
    cl_mem memory;          /* a new reference, which the host must release */
    cl_command_queue queue; /* commands queued here see the values; borrowed */
    const char *type;       /* "float", "int4"...; valid until lua_close */
    size_t bytes;           /* of the elements; the buffer may be larger */
    int rank;
    size_t shape[CLUA_MAX_RANK];
} clua_array;

/* Opens clua in the state and pushes the module, which `require "clua"` then gives too. `options`
 * may be NULL. */
CLUA_API int clua_open(lua_State *L, const clua_options *options);

/* Pushes an array on the start of the host's buffer, without a copy. With a NULL `shape`, it is one
 * row of as many elements as fit. clua takes a reference of its own. */
CLUA_API int clua_push_array(lua_State *L, cl_mem memory, const char *type, int rank,
                             const size_t *shape);

/* Computes the array at `index` and describes it. The memory is the array's own and never moves
 * again. A view that is no contiguous start of its memory is copied, and so is SVM. */
CLUA_API int clua_to_mem(lua_State *L, int index, clua_array *array);

/* lua_pcall, during which the host leaves the shared buffers to the script: expressions on them
 * fuse, and element access is cached. It ends with clua_reclaim, also after an error. */
CLUA_API int clua_pcall(lua_State *L, int arguments, int results, int message_handler);

/* Takes the shared buffers back from clua_pcall: the script's work on them is now ahead of whatever
 * the host queues. A C function that a script calls needs this before it uses one of them. */
CLUA_API int clua_reclaim(lua_State *L);

/* The lua_CFunction behind `require "clua"`. It makes no OpenCL call, and may be repeated. */
CLUA_API int luaopen_clua(lua_State *L);

/* The one behind `require "clua.busted"`, which adds clua's assertions to luassert. */
CLUA_API int luaopen_clua_busted(lua_State *L);

#ifdef __cplusplus
}
#endif

#endif
