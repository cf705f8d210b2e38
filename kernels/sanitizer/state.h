// What each item of a twin keeps, and how it records a fault. clua.sanitizer.format and
// clua.instrument.twin define the CLUA__ numbers.

#define CLUA__INLINE static inline __attribute__((always_inline))
#define CLUA__RARE static __attribute__((noinline))
#define CLUA__UNLIKELY(condition) __builtin_expect(!!(condition), 0)

// A pointer's number can change when it becomes generic, so every one is taken in that form.
#if CLUA__HAS_GENERIC
#define CLUA__ADDRESS(pointer) ((ulong)(size_t)(const volatile void *)(pointer))
#else
#define CLUA__ADDRESS(pointer) ((ulong)(size_t)(pointer))
#endif

typedef global const ulong *clua__plan;
typedef volatile global ulong *clua__words;
typedef uint __attribute__((may_alias, aligned(1))) clua__any_uint;
typedef ushort __attribute__((may_alias, aligned(1))) clua__any_ushort;
typedef uint __attribute__((may_alias)) clua__aligned_uint;

// What a pointer may reach. `origin` is the start of all the memory that the region lies in.
typedef struct {
    ulong start, size, origin;
    uint region;
} clua__bounds;

typedef struct {
    clua__plan plan;
    global ulong *work, *slot;
    ulong item;
    ulong global_stamp, local_stamp;
    ulong stored; // a bit for each cell that the item wrote, modulo 64
    uint faults, barriers, last_barrier;
    bool has_acquired;
    uint reached[CLUA__POINT_WORDS + 1]; // a bit for each point that coverage counts
    clua__bounds result;                 // of the pointer that a function has just returned
  private
    clua__bounds *listed;             // all that a lost pointer may point into
    local void *arrays[CLUA__ARRAYS]; // the kernel's own local memory
} clua__state;

typedef private clua__state *clua__self;

CLUA__INLINE ulong clua__entry(clua__plan plan, uint region, uint field) {
    return plan[CLUA__PLAN_END + region * CLUA__ENTRY_END + field];
}

CLUA__INLINE bool clua__has_flag(clua__plan plan, uint region, uint flag) {
    return clua__entry(plan, region, CLUA__ENTRY_FLAGS) >> flag & 1;
}

CLUA__INLINE uint clua__local_index(void) {
    return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) +
           get_local_id(0);
}

CLUA__INLINE uint clua__local_count(void) {
    return get_local_size(0) * get_local_size(1) * get_local_size(2);
}

CLUA__INLINE ulong clua__group_index(void) {
    return ((ulong)get_group_id(2) * get_num_groups(1) + get_group_id(1)) * get_num_groups(0) +
           get_group_id(0);
}

// Where groups make no difference, each item counts as a group of its own.
CLUA__INLINE ulong clua__item_number(clua__plan plan) {
#if CLUA__HAS_GROUPS
    return clua__group_index() << plan[CLUA__PLAN_LOCAL_BITS] | clua__local_index();
#else
    ulong x = get_global_id(0) - get_global_offset(0), y = get_global_id(1) - get_global_offset(1),
          z = get_global_id(2) - get_global_offset(2);
    return (z * get_global_size(1) + y) * get_global_size(0) + x;
#endif
}

CLUA__INLINE void clua__begin(clua__self self, clua__plan plan, global ulong *work) {
    self->plan = plan;
    self->work = work;
    self->item = clua__item_number(plan);
    self->global_stamp = self->local_stamp = self->item << CLUA__ITEM_SHIFT;
#if CLUA__JOINS_SUB_GROUPS // they have barriers of their own, so each counts as one item
    self->global_stamp = self->local_stamp = (self->item - clua__local_index() + get_sub_group_id())
                                             << CLUA__ITEM_SHIFT;
#endif
    self->stored = 0;
    self->faults = self->barriers = self->last_barrier = 0;
    self->has_acquired = false;
#pragma unroll
    for (uint i = 0; i < CLUA__POINT_WORDS; i++) self->reached[i] = 0;
}

CLUA__INLINE void clua__reach(clua__self self, uint point) {
    self->reached[point / 32] |= 1u << point % 32;
}

CLUA__INLINE void clua__report_points(clua__self self) {
    global uint *all = (global uint *)(self->work + self->plan[CLUA__PLAN_POINTS]);
#pragma unroll
    for (uint i = 0; i < CLUA__POINT_WORDS; i++)
        if (CLUA__UNLIKELY(self->reached[i] & ~all[i])) atomic_or(all + i, self->reached[i]);
}

// The first item to come describes the fault, and the others only count.
CLUA__RARE void clua__record(global ulong *work, uint site, uint shelf, uint kind, uint region,
                             ulong item, ulong other, ulong offset, ulong size) {
    global ulong *record =
        work + CLUA__WORK_END + (site * CLUA__SHELF_END + shelf) * CLUA__RECORD_END;
    volatile global uint *count = (volatile global uint *)(record + CLUA__RECORD_COUNT);
    if (*count >= (shelf == CLUA__SHELF_SUSPECT ? 1 : CLUA__MOST_COUNTED) || atomic_inc(count))
        return;
    record[CLUA__RECORD_KIND] = kind;
    record[CLUA__RECORD_REGION] = region;
    record[CLUA__RECORD_ITEM] = item;
    record[CLUA__RECORD_OTHER] = other;
    record[CLUA__RECORD_OFFSET] = offset;
    record[CLUA__RECORD_SIZE] = size;
    work[CLUA__WORK_FOUND] = 1;
}

// A refused read gives zero, so a loop that waits for another value would never end.
CLUA__INLINE bool clua__may_go_on(clua__self self) { return self->faults < 4096; }

// The values of memory that was never written.

CLUA__INLINE uint clua__fill_word(clua__self self, uint region) {
    return clua__entry(self->plan, region, CLUA__ENTRY_FILL);
}

CLUA__INLINE void clua__fill(private uchar *bytes, uint size, uint word) {
    for (uint i = 0; i + 4 <= size; i += 4) *(private clua__any_uint *)(bytes + i) = word;
    for (uint i = size & ~3u; i < size; i++) bytes[i] = word >> 8 * (i & 3);
}

// `offset` says how the bytes lie against the words of their memory.
CLUA__INLINE bool clua__holds_poison(private const uchar *bytes, uint size, ulong offset) {
    uint turn = 8 * (offset & 3), poison = CLUA__POISON >> turn | CLUA__POISON << (-turn & 31);
    if (size == 1 || size == 3) return *bytes == (uchar)poison;
    if (size == 2) return *(private const clua__any_ushort *)bytes == (ushort)poison;
    bool found = false;
    for (uint i = 0; i + 4 <= size; i += 4)
        found |= *(private const clua__any_uint *)(bytes + i) == poison;
    return found;
}

// It may be no fault: the host finds out whether other contents would change a result.
CLUA__INLINE void clua__suspect(clua__self self, uint site, uint region, ulong offset) {
    clua__record(self->work, site, CLUA__SHELF_SUSPECT, CLUA__KIND_UNWRITTEN, region, self->item, 0,
                 offset, 0);
}

// Padding has no value, so it must neither count as a result nor tell two stores apart.
CLUA__INLINE void clua__zero(private uchar *bytes, uint first, uint stop) {
    for (uint i = first; i < stop; i++) bytes[i] = 0;
}
