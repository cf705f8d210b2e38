/* All that clua knows about a device: what it can do, how it likes its work shaped, and the faults
 * of its driver. C reads the struct, and Lua the same names through clua.traits. Nothing else may
 * test a driver's name. */
#pragma once

#include "base/base.h"

#define TRAIT_SIZES(X)                                                                             \
    X(compute_units)                                                                               \
    X(alignment) /* of buffers and sub-buffers, in bytes */                                        \
    X(max_group_size)                                                                              \
    X(memory_size)                                                                                 \
    X(max_allocation)                                                                              \
    X(local_memory_size)                                                                           \
    X(sorts_in_cache) /* the bytes that one core of a CPU sorts without leaving its cache */       \
    X(cache_size)                                                                                  \
    X(max_constant_size)

#define TRAIT_FLAGS(X)                                                                             \
    /* What the device is, and can do. */                                                          \
    X(is_cpu)                                                                                      \
    X(is_remote)                                                                                   \
    X(is_simulator)                                                                                \
    X(shares_memory)    /* with the host, so mapping copies nothing */                             \
    X(has_out_of_order) /* queues */                                                               \
    X(has_double)                                                                                  \
    X(has_long_atomics)                                                                            \
    X(has_subnormals)        /* among floats; without them, any operation may take one for 0 */    \
    X(truncates_half_pixels) /* OpenCL lets write_imagef round them either way */                  \
    X(divides_exactly)       /* floats, if a build asks for that */                                \
    /* How generated kernels should be shaped. */                                                  \
    X(likes_long_runs)    /* of memory, each taken by a group of one item */                       \
    X(has_warps)          /* each 32 items run together, and kernels may use PTX */                \
    X(groups_may_wait)    /* a group that has started keeps running while others wait for it */    \
    X(runs_items_in_turn) /* those of a group, on one thread, from barrier to barrier */           \
    X(likes_host_pages)   /* large buffers are best made on memory that clua allocates */          \
    X(steers_cache)       /* kernels may use Clang's built-ins to prefetch and to stream */        \
    /* The faults of drivers. */                                                                   \
    X(header_is_slow)            /* that of the built-in functions, which takes most of a build */ \
    X(binaries_are_slow)         /* asking for one costs as much as a build */                     \
    X(links_are_slow)            /* and its cache keeps only what is built in one step */          \
    X(link_drops_argument_info)  /* unless the option is given again */                            \
    X(needs_parameters)          /* or else a kernel's argument info breaks the build */           \
    X(takes_no_headers)          /* in clCompileProgram */                                         \
    X(sub_buffers_crash)         /* if the buffer has been used */                                 \
    X(fills_count_in_32_bits)    /* so one past 2 GiB faults, or never ends */                     \
    X(copies_1d_arrays_by_layer) /* and only to or from another image */                           \
    X(images_on_buffers_crash)   /* when filled or copied */                                       \
    X(barriers_cancel_barriers)  /* out of order, one with a wait list ends the one before it */   \
    X(markers_wait_for_all)      /* earlier commands, even out of order and with a wait list */    \
    X(failed_user_events_abort)  /* the process, if commands wait for them */                      \
    X(private_memory_on_stack)   /* that of a whole group, and its size is misreported */          \
    X(math_mixes_lanes)          /* so that a huge lane of sin(vector) spoils the others */        \
    X(vectorizer_crashes)        /* the process, on the checks in some twins */                    \
    X(miscompiles_fft)           /* with its default way of running groups */

typedef struct Traits {
#define X(name) size_t name;
    TRAIT_SIZES(X)
#undef X
    size_t max_item_sizes[3];
#define X(name) bool name;
    TRAIT_FLAGS(X)
#undef X
} Traits;

/* Applies what CLUA_TRAITS and CLUA_KERNEL_STYLE override. */
Traits traits_read(lua_State *L, cl_device_id device);

/* Those of the context's first device. */
Traits traits_of_context(lua_State *L, cl_context context);

void traits_push(lua_State *L, const Traits *traits);

/* Sets the traits that the table at `index` names. */
void traits_override(lua_State *L, int index, Traits *traits);
