/* What the kernels of every algorithm share. clua.algorithms.programs defines ON_CPU, and GROUP,
 * the power of two that is the size of every group. */
#pragma OPENCL FP_CONTRACT OFF
#if defined(HAS_DOUBLE) && defined(cl_khr_fp64)
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
#ifdef SIMULATED
#define INLINE static
#else
#define INLINE static inline __attribute__((always_inline))
#endif

/* A CPU runs a group as a loop between each two barriers, and takes long to compile many of those.
 */
#ifdef GROUPS_ARE_LOOPS
#define UNROLL _Pragma("unroll 1")
#else
#define UNROLL _Pragma("unroll")
#endif

INLINE void sync_group(void) { barrier(CLK_LOCAL_MEM_FENCE); }

/* STREAM writes an aligned vector past the cache. Its fence keeps the compiler from merging that
 * with a plain store. */
#ifdef STEERS_CACHE
#define STREAM(value, at)                                                                          \
    do {                                                                                           \
        __builtin_nontemporal_store(value, at);                                                    \
        __c11_atomic_signal_fence(__ATOMIC_SEQ_CST);                                               \
    } while (0)
#define PREFETCH_NEXT_LINE(at) __builtin_prefetch((const char *)((size_t)(at) + 64), 1)
#else
#define STREAM(value, at) (*(at) = (value))
#define PREFETCH_NEXT_LINE(at)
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

/* A warp is the items that can exchange values cheaply. NVIDIA's OpenCL has no sub-groups, but
 * takes PTX. Elsewhere nothing is known to run together, so a warp's barrier is the group's. */
#define WARP (GROUP < 32 ? GROUP : 32)
#ifdef HAS_WARPS
INLINE void sync_warp(void) { asm volatile("bar.warp.sync 0xffffffff;" ::: "memory"); }

/* The value of the lane `distance` before this one. */
INLINE uint warp_up(uint value, uint distance) {
    asm volatile("shfl.sync.up.b32 %0, %0, %1, 0, 0xffffffff;" : "+r"(value) : "r"(distance));
    return value;
}

/* A bit for each lane in which `bits & bit` is what it is in this one. */
INLINE uint warp_agreement(uint bits, uint bit) {
    uint lanes;
    asm volatile("{ .reg .pred set; and.b32 %0, %1, %2; setp.ne.u32 set, %0, 0;"
                 "vote.sync.ballot.b32 %0, set, 0xffffffff; @!set not.b32 %0, %0; }"
                 : "=r"(lanes)
                 : "r"(bits), "r"(bit));
    return lanes;
}
#else
#define sync_warp sync_group
#endif
