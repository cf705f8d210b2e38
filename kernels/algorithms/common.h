/* What the kernels of every algorithm share. clua.algorithms.programs defines ON_CPU, and GROUP,
 * the power of two that is the size of every group. */
#pragma OPENCL FP_CONTRACT OFF
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("unroll")
#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)

INLINE void sync_group(void) { barrier(CLK_LOCAL_MEM_FENCE); }

/* Writes an aligned vector past the cache. The barrier keeps the compiler from merging that with a
 * plain store. */
#ifdef CAN_STREAM
#define STREAM(value, at)                                                                          \
    do {                                                                                           \
        __builtin_nontemporal_store(value, at);                                                    \
        __asm__ volatile("");                                                                      \
    } while (0)
#else
#define STREAM(value, at) (*(at) = (value))
#endif

/* An output of this many bytes would only push other data out of the cache. */
#define STREAMING_BYTES (8 << 20)

/* The sum of `value` over this item and those before it. Afterwards `sums` holds each item's. */
INLINE uint sum_so_far(local uint *sums, uint value) {
    const uint item = get_local_id(0);
    sums[item] = value;
    sync_group();
    for (uint distance = 1; distance < GROUP; distance *= 2) {
        if (item >= distance) value += sums[item - distance];
        sync_group();
        sums[item] = value;
        sync_group();
    }
    return value;
}
