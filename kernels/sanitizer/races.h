// Data races. Memory is cut into units, and each has a cell of two stamps: one for its plain
// stores, and one for its reads and atomics. A stamp sums up all the accesses that no barrier has
// ordered yet, and every access first enters its own stamp and then looks at the other. So of two
// accesses that race, at least one sees the other, in whichever order they come.

enum {
    CLUA__MANY = 1,   // several items of the group, since the last barrier
    CLUA__SPREAD = 2, // several groups
    // Of stores: one item has stored several values, since the last barrier or at any time.
    CLUA__VARIED_NOW = 4,
    CLUA__VARIED_EVER = 8,
    // Of the rest.
    CLUA__READ_NOW = 4,
    CLUA__READ_EVER = 8,
    CLUA__ATOMIC_NOW = 16,
    CLUA__ATOMIC_EVER = 32,
    CLUA__UNCOVERED = 64, // not each of them followed a store by its own group
};

// How the accesses in a stamp stand to the present one.
enum { CLUA__NONE, CLUA__OWN, CLUA__EARLIER, CLUA__RIVAL, CLUA__FOREIGN };

// A poll is a plain read of what atomics write, as OpenCL 1.2 has no atomic load.
enum { CLUA__POLL = 0, CLUA__READ = CLUA__READ_NOW, CLUA__ATOMIC = CLUA__ATOMIC_NOW };

// Facts about an access, as bits.
enum { CLUA__IN_LOCAL = 1, CLUA__HAS_ACQUIRED = 2, CLUA__HAS_STORED = 4, CLUA__HAS_READS = 8 };

#define CLUA__LINE_MASK ((1UL << CLUA__LINE_BITS) - 1 << CLUA__FLAG_BITS)
#define CLUA__EXTRA_SHIFT (CLUA__FLAG_BITS + CLUA__LINE_BITS)
#define CLUA__EXTRA_MASK ((1UL << CLUA__ITEM_SHIFT) - (1UL << CLUA__EXTRA_SHIFT))

// Without atomics of 64 bits, a second look finds most of the items that came in between.
CLUA__INLINE ulong clua__swap(clua__words word, ulong expected, ulong next, bool is_in_group) {
    if (CLUA__RUNS_ITEMS_IN_TURN && is_in_group) return *word = next, expected;
#if CLUA__HAS_LONG_ATOMICS
    return atom_cmpxchg(word, expected, next);
#else
    ulong seen = *word;
    if (seen != expected) return seen;
    *word = next;
    seen = *word;
    return seen == next ? expected : seen;
#endif
}

// The cells of local memory keep the stamps of the groups that had the slot before.
CLUA__INLINE uint clua__relation(clua__plan plan, ulong seen, ulong stamp, uint facts) {
    ulong difference = seen ^ stamp, epochs = -plan[CLUA__PLAN_EPOCH_STEP];
    if (!seen) return CLUA__NONE;
    if (difference & plan[CLUA__PLAN_GROUP_MASK] || seen & CLUA__SPREAD)
        return facts & CLUA__IN_LOCAL ? CLUA__NONE : CLUA__FOREIGN;
    if (difference & epochs || (stamp & epochs) == epochs) return CLUA__EARLIER;
    return difference & plan[CLUA__PLAN_ITEM_MASK] || seen & CLUA__MANY ? CLUA__RIVAL : CLUA__OWN;
}

#if CLUA__PUBLISHES
// An item publishes what it did before a fence, and its group before a barrier, with an atomic.
// Whoever has used the result of an atomic may have seen that one. The table of releases has these
// four counts for each item and group. Those that share a place there only excuse more.
enum { CLUA__FENCED, CLUA__RELEASED, CLUA__GROUP_RELEASED, CLUA__GROUP_ACQUIRED };
enum { CLUA__LAST_PHASE = 7 };

CLUA__INLINE volatile global uint *clua__release(clua__plan plan, global ulong *work, ulong stamp,
                                                 uint count) {
    ulong number = (stamp & plan[CLUA__PLAN_ITEM_MASK]) >> CLUA__ITEM_SHIFT;
    if (count >= CLUA__GROUP_RELEASED) number >>= plan[CLUA__PLAN_LOCAL_BITS];
    number &= plan[CLUA__PLAN_RELEASE_MASK];
    return (volatile global uint *)(work + plan[CLUA__PLAN_RELEASES]) + 4 * number + count;
}

CLUA__INLINE uint clua__epoch(clua__plan plan, ulong stamp) {
    return stamp >> (63 - clz(plan[CLUA__PLAN_EPOCH_STEP]));
}

CLUA__INLINE uint clua__phase(clua__plan plan, ulong stamp) {
    return stamp >> (60 - clz(plan[CLUA__PLAN_EPOCH_STEP])) & CLUA__LAST_PHASE;
}

CLUA__RARE bool clua__is_published(clua__plan plan, global ulong *work, ulong seen, ulong stamp,
                                   uint relation, uint facts, bool is_atomic) {
    uint phase = clua__phase(plan, seen), epoch = clua__epoch(plan, seen);
    if (phase && (is_atomic || phase == CLUA__LAST_PHASE)) phase--;
    bool is_released = phase < *clua__release(plan, work, seen, CLUA__RELEASED);
    if (relation == CLUA__RIVAL) return is_released && facts & CLUA__HAS_ACQUIRED;
    uint released = *clua__release(plan, work, seen, CLUA__GROUP_RELEASED);
    return released && *clua__release(plan, work, stamp, CLUA__GROUP_ACQUIRED) &&
           (is_released || epoch + !is_atomic < released ||
            phase < *clua__release(plan, work, seen, CLUA__FENCED));
}

CLUA__INLINE void clua__fence(clua__self self) {
    uint phase = clua__phase(self->plan, self->global_stamp);
    if (phase == CLUA__LAST_PHASE) return;
    self->global_stamp += self->plan[CLUA__PLAN_EPOCH_STEP] >> 3;
    self->local_stamp += self->plan[CLUA__PLAN_EPOCH_STEP] >> 3;
}

CLUA__RARE void clua__raise(volatile global uint *count, uint least) {
    if (*count >= least) return;
    atomic_max(count, least);
    mem_fence(CLK_GLOBAL_MEM_FENCE);
}

// After a barrier, any item of the group can publish what this one has fenced.
CLUA__INLINE void clua__share_fences(clua__self self) {
    clua__raise(clua__release(self->plan, self->work, self->global_stamp, CLUA__FENCED),
                clua__phase(self->plan, self->global_stamp));
}

// Comes before the atomic, so that whoever sees that finds this too.
CLUA__INLINE void clua__synchronize(clua__self self, bool releases, bool acquires, bool is_local) {
    clua__plan plan = self->plan;
    ulong stamp = self->global_stamp;
    self->has_acquired |= acquires;
    if (releases)
        clua__raise(clua__release(plan, self->work, stamp, CLUA__RELEASED),
                    clua__phase(plan, stamp));
    if (releases && !is_local)
        clua__raise(clua__release(plan, self->work, stamp, CLUA__GROUP_RELEASED),
                    clua__epoch(plan, stamp) + 1);
    if (acquires && !is_local)
        clua__raise(clua__release(plan, self->work, stamp, CLUA__GROUP_ACQUIRED), 1);
}
#else
#define clua__is_published(plan, work, seen, stamp, relation, facts, is_atomic) false
#define clua__fence(self) (void)0
#define clua__share_fences(self) (void)0
#endif

// Like clua__relation, but accesses that were published count as none.
CLUA__INLINE uint clua__order(clua__plan plan, global ulong *work, ulong seen, ulong stamp,
                              uint facts, bool is_atomic) {
    uint relation = clua__relation(plan, seen, stamp, facts);
    bool is_ordered = relation >= CLUA__RIVAL &&
                      clua__is_published(plan, work, seen, stamp, relation, facts, is_atomic);
    return is_ordered ? CLUA__NONE : relation;
}

// The stamp after a store. Items that store the same value do not race.
CLUA__INLINE ulong clua__add_store(ulong seen, ulong stamp, uint relation, private bool *races) {
    ulong varied = (seen ^ stamp) & CLUA__EXTRA_MASK ? CLUA__VARIED_NOW | CLUA__VARIED_EVER : 0;
    varied |= seen & (CLUA__VARIED_NOW | CLUA__VARIED_EVER);
    *races = relation >= CLUA__RIVAL &&
             varied & (relation == CLUA__RIVAL ? CLUA__VARIED_NOW : CLUA__VARIED_EVER);
    if (relation == CLUA__NONE) return stamp;
    if (relation == CLUA__OWN) return stamp | varied;
    if (relation == CLUA__EARLIER) return stamp | (varied & CLUA__VARIED_EVER);
    return seen | (*races ? varied : 0) | (relation == CLUA__RIVAL ? CLUA__MANY : CLUA__SPREAD);
}

CLUA__RARE void clua__note_store(clua__plan plan, global ulong *work, clua__words cell, ulong stamp,
                                 uint facts, uint site, uint region, ulong offset) {
    ulong seen = *cell;
    bool races;
    for (;;) {
        uint relation = clua__order(plan, work, seen, stamp, facts, false);
        ulong next = clua__add_store(seen, stamp, relation, &races);
        ulong found = next == seen ? seen : clua__swap(cell, seen, next, facts & CLUA__IN_LOCAL);
        if (found == seen) break;
        seen = found;
    }
    uint kind = CLUA__KIND_WRITE_AGAINST_WRITE;
    if (!races && facts & CLUA__HAS_READS) {
        seen = cell[1];
        uint relation = clua__order(plan, work, seen, stamp, facts, !(seen & CLUA__READ_EVER));
        races = relation == CLUA__RIVAL || (relation == CLUA__FOREIGN && seen & CLUA__UNCOVERED);
        kind = seen & CLUA__READ_EVER ? CLUA__KIND_WRITE_AGAINST_READ
                                      : CLUA__KIND_WRITE_AGAINST_ATOMIC;
    }
    if (races) clua__record(work, site, CLUA__SHELF_RACE, kind, region, stamp, seen, offset, 0);
}

// The stamp after a read or an atomic. It keeps the first item and its line, and as a second line
// that of another item, or of the other kind of access.
CLUA__INLINE ulong clua__add_read(ulong seen, ulong stamp, uint relation) {
    const ulong now = CLUA__READ_NOW | CLUA__ATOMIC_NOW;
    const ulong ever = CLUA__READ_EVER | CLUA__ATOMIC_EVER | CLUA__UNCOVERED;
    if (relation == CLUA__NONE) return stamp;
    if (relation == CLUA__EARLIER) return stamp | (seen & ever);
    if (!(seen & CLUA__EXTRA_MASK) && (relation != CLUA__OWN || stamp & ~seen & now))
        seen |= (stamp & CLUA__LINE_MASK) << CLUA__LINE_BITS;
    seen |= stamp & (now | ever);
    if (relation == CLUA__OWN) return seen;
    return seen | (relation == CLUA__RIVAL ? CLUA__MANY : CLUA__SPREAD);
}

// Whether a read is sure to get the stored value, although other items store that too.
CLUA__INLINE bool clua__shares_store(clua__plan plan, ulong stored, ulong stamp, uint facts) {
    ulong epochs = -plan[CLUA__PLAN_EPOCH_STEP];
    if (!(stamp & CLUA__READ_NOW)) return false;
    return (stored & (CLUA__MANY | CLUA__SPREAD) && facts & CLUA__HAS_STORED) ||
           (stored & CLUA__SPREAD && (stamp & epochs) > (stored & epochs));
}

CLUA__RARE void clua__note_read(clua__plan plan, global ulong *work, clua__words cell, ulong stamp,
                                uint facts, uint site, uint region, ulong offset) {
    ulong stored = *cell, access = stamp & (CLUA__READ | CLUA__ATOMIC);
    uint relation = clua__relation(plan, stored, stamp, facts);
    bool is_shared = relation >= CLUA__RIVAL && clua__shares_store(plan, stored, stamp, facts);
    if (access == CLUA__READ && (relation == CLUA__OWN || is_shared)) return;
    stamp |=
        access << 1 | (access == CLUA__READ && relation == CLUA__EARLIER ? 0 : CLUA__UNCOVERED);

    ulong seen = cell[1], clash = access == CLUA__READ ? CLUA__ATOMIC : CLUA__READ;
    bool races = false;
    while (access != CLUA__POLL) {
        relation = clua__order(plan, work, seen, stamp, facts, !(seen & CLUA__READ_EVER));
        races = relation >= CLUA__RIVAL && seen & (relation == CLUA__RIVAL ? clash : clash << 1);
        ulong next = clua__add_read(seen, stamp, relation);
        ulong found =
            next == seen ? seen : clua__swap(cell + 1, seen, next, facts & CLUA__IN_LOCAL);
        if (found == seen) break;
        seen = found;
    }
    bool is_atomic = access == CLUA__ATOMIC;
    uint kind = is_atomic ? CLUA__KIND_ATOMIC_AGAINST_READ : CLUA__KIND_READ_AGAINST_ATOMIC;
    if (!races) {
        seen = *cell;
        races = clua__order(plan, work, seen, stamp, facts, false) >= CLUA__RIVAL &&
                !clua__shares_store(plan, seen, stamp, facts);
        kind = is_atomic ? CLUA__KIND_ATOMIC_AGAINST_WRITE : CLUA__KIND_READ_AGAINST_WRITE;
    }
    if (races) clua__record(work, site, CLUA__SHELF_RACE, kind, region, stamp, seen, offset, 0);
}

// Values that differ by a power of two, or by less than this prime, never have the same hash.
CLUA__INLINE ulong clua__hash(private const uchar *bytes, uint size) {
    if (size == 1) return *bytes;
    uint hash = size == 2 ? *(private const clua__any_ushort *)bytes : 0;
    for (uint i = 0; i + 4 <= size; i += 4)
        hash = hash * 0x9E3779B1 + *(private const clua__any_uint *)(bytes + i);
    return hash % 2039;
}

// The cell of the unit at `address`, or null if this run does not watch it.
CLUA__INLINE global ulong *clua__cell(clua__self self, clua__bounds bounds, ulong address,
                                      uint shift, uint stride, bool is_local) {
    ulong index = (address >> shift) - (bounds.origin >> shift) -
                  clua__entry(self->plan, bounds.region, CLUA__ENTRY_FIRST_CELL);
    if (index >= clua__entry(self->plan, bounds.region, CLUA__ENTRY_CELL_COUNT)) return 0;
    return (is_local ? self->slot : self->work) +
           clua__entry(self->plan, bounds.region, CLUA__ENTRY_SHADOW) + index * stride;
}

CLUA__INLINE ulong clua__stamp(clua__self self, uint line, bool is_local) {
    return (is_local ? self->local_stamp : self->global_stamp) | (ulong)line << CLUA__FLAG_BITS;
}

CLUA__INLINE uint clua__facts(clua__self self, bool is_local) {
    return (is_local ? CLUA__IN_LOCAL : 0) | (self->has_acquired ? CLUA__HAS_ACQUIRED : 0);
}

// Units have 1 << `shift` bytes, and cells `stride` words: one, if the memory is never read.
CLUA__INLINE void clua__stores(clua__self self, uint site, uint line, clua__bounds bounds,
                               ulong address, uint size, uint shift, uint stride, bool is_local,
                               private const uchar *value) {
    uint facts = clua__facts(self, is_local) | (stride > 1 ? CLUA__HAS_READS : 0);
    for (uint done = 0; done < size; done += 1 << shift) {
        global ulong *cell = clua__cell(self, bounds, address + done, shift, stride, is_local);
        if (!cell) continue;
        ulong hash = clua__hash(value + done, 1 << shift);
        if (stride > 1) self->stored |= 1UL << ((address + done) >> shift & 63);
        clua__note_store(self->plan, self->work, cell,
                         clua__stamp(self, line, is_local) | hash << CLUA__EXTRA_SHIFT, facts, site,
                         bounds.region, address + done - bounds.origin);
    }
}

// Once several items have read a unit, more reads add nothing, and most reads are such.
CLUA__INLINE void clua__reads(clua__self self, uint site, uint line, clua__bounds bounds,
                              ulong address, uint size, uint shift, bool is_local, uint access) {
    ulong stamp = clua__stamp(self, line, is_local) | access;
    ulong crowd = CLUA__MANY | CLUA__READ_NOW;
    ulong compared = self->plan[CLUA__PLAN_GROUP_MASK] | -self->plan[CLUA__PLAN_EPOCH_STEP] | crowd;
    for (uint done = 0; done < size; done += 1 << shift) {
        global ulong *cell = clua__cell(self, bounds, address + done, shift, 2, is_local);
        if (!cell || (access == CLUA__READ && !((cell[1] ^ (stamp | crowd)) & compared))) continue;
        uint facts = clua__facts(self, is_local);
        if (self->stored >> ((address + done) >> shift & 63) & 1) facts |= CLUA__HAS_STORED;
        clua__note_read(self->plan, self->work, cell, stamp, facts, site, bounds.region,
                        address + done - bounds.origin);
    }
}
