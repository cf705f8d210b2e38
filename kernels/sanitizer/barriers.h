// Work-groups: the slot that holds the cells of a group's local memory, and its barriers.

#define CLUA__BOTH_FENCES (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

// A group that holds a slot can finish without those that wait for one. A group whose items part
// at a barrier may never give its slot back, and from then on any will do.
CLUA__RARE uint clua__take_slot(clua__plan plan, global ulong *work, uint index) {
    for (;; index++) {
        index %= (uint)plan[CLUA__PLAN_SLOT_COUNT];
        clua__words slot = work + plan[CLUA__PLAN_SLOTS] + index * plan[CLUA__PLAN_SLOT_WORDS];
        volatile global uint *owner = (volatile global uint *)(slot + CLUA__SLOT_OWNER);
        if ((*owner || atomic_xchg(owner, 1)) && !((clua__words)work)[CLUA__WORK_STOP]) continue;
        slot[CLUA__SLOT_FINISHED] = slot[CLUA__SLOT_MEETING] = 0;
        return index;
    }
}

CLUA__INLINE void clua__fill_local(clua__self self, local uchar *bytes, uint size, uint region) {
    uint word = clua__fill_word(self, region), index = clua__local_index();
    uint whole = (size_t)bytes % 4 ? 0 : size / 4;
    for (uint i = index; i < whole; i += clua__local_count())
        ((local clua__aligned_uint *)bytes)[i] = word;
    for (uint i = 4 * whole + index; i < size; i += clua__local_count())
        bytes[i] = word >> 8 * (i & 3);
}

// A thread of a CPU finds the slot of its last group first, which is in its cache.
CLUA__INLINE void clua__begin_group(clua__self self) {
    clua__plan plan = self->plan;
    volatile global uint *chosen =
        (global uint *)(self->work + plan[CLUA__PLAN_SLOTS_OF_GROUPS]) + clua__group_index();
    if (CLUA__HAS_SLOTS && clua__local_index() == 0)
        *chosen = clua__take_slot(plan, self->work, CLUA__IS_CPU ? 0 : clua__group_index());
    if (self->item == 0) {
        self->work[CLUA__WORK_GROUP_X] = get_local_size(0);
        self->work[CLUA__WORK_GROUP_Y] = get_local_size(1);
        self->work[CLUA__WORK_GROUP_Z] = get_local_size(2);
    }
    barrier(CLUA__BOTH_FENCES);
    if (CLUA__HAS_SLOTS)
        self->slot = self->work + plan[CLUA__PLAN_SLOTS] + *chosen * plan[CLUA__PLAN_SLOT_WORDS];
}

// Only the first parting counts. It ends all loops with barriers, which makes more.
CLUA__RARE void clua__part(global ulong *work, uint site, uint kind, ulong item, ulong other) {
    if (atomic_xchg((volatile global uint *)(work + CLUA__WORK_STOP), 1)) return;
    clua__record(work, site, CLUA__SHELF_ACCESS, kind, 0, item, other, 0, 0);
}

CLUA__INLINE bool clua__has_parted(clua__self self) {
    return ((clua__words)self->work)[CLUA__WORK_STOP];
}

// A meeting is a count of barriers, a hash of the calls and rounds that led here, and a site. At
// the kernel's end the site is 0, and the last barrier's is in the place of the hash. All items
// must come to the same meeting with the same count.
CLUA__RARE void clua__arrive(global ulong *work, clua__words meeting, ulong mine, ulong item) {
    ulong seen = *meeting;
    for (ulong found; seen != mine; seen = found) {
        found = clua__swap(meeting, seen, mine, true);
        if (found == seen) break;
    }
    if (seen == mine || !seen) return;
    uint site = mine & 0xFFFFFF, other = seen & 0xFFFFFF;
    if (!site && !other) // items in lockstep can pass a barrier without the rest, and end with them
        clua__part(work, max(seen, mine) >> 24 & 0xFFFF, CLUA__KIND_BARRIER, item, 0);
    else if (seen >> 40 == mine >> 40)
        clua__part(work, site ? site : other, CLUA__KIND_BARRIER, item, site ? other : 0);
}

CLUA__INLINE void clua__meet(clua__self self, uint site, uint path) {
    ulong mine = (ulong)++self->barriers << 40 | (ulong)(path % 65521) << 24 | site;
    self->last_barrier = site;
    if (CLUA__MAY_PART && self->slot[CLUA__SLOT_MEETING] != mine)
        clua__arrive(self->work, self->slot + CLUA__SLOT_MEETING, mine, self->item);
}

// After the last epoch that a stamp can hold, all of a group's accesses count as ordered.
CLUA__INLINE ulong clua__next_epoch(clua__self self, ulong stamp) {
    ulong next = stamp + self->plan[CLUA__PLAN_EPOCH_STEP];
    return next < stamp ? stamp : next;
}

CLUA__INLINE void clua__barrier(clua__self self, uint site, uint path, uint fences) {
    clua__meet(self, site, path);
    clua__share_fences(self);
#if CLUA__MAY_PART && CLUA__HAS_WARPS // the usual barrier hangs if the items of a warp have parted
    __asm__ volatile("barrier.sync 0;" ::: "memory");
#else
    barrier(CLUA__BOTH_FENCES);
#endif
    if (fences & CLK_LOCAL_MEM_FENCE) self->local_stamp = clua__next_epoch(self, self->local_stamp);
    if (fences & CLK_GLOBAL_MEM_FENCE)
        self->global_stamp = clua__next_epoch(self, self->global_stamp);
}

// A CPU's driver may take all items down the path of one to the next barrier. So each notes which
// way it wishes to go, in a volatile variable, and checks that where it then is. The branch reads
// that variable too, or the compiler could tell that a way is never open, and drop all its code.
CLUA__INLINE void clua__check_way(clua__self self, bool is_wished, uint site, uint branch) {
    if (CLUA__UNLIKELY(!is_wished))
        clua__part(self->work, site, CLUA__KIND_BRANCH, self->item, branch);
}

CLUA__INLINE void clua__end_group(clua__self self) {
    clua__meet(self, 0, self->last_barrier);
    if (max(self->local_stamp, self->global_stamp) >= -self->plan[CLUA__PLAN_EPOCH_STEP])
        self->work[CLUA__WORK_OUT_OF_EPOCHS] = 1;
    if (!CLUA__HAS_SLOTS) return;
    volatile global uint *finished = (volatile global uint *)(self->slot + CLUA__SLOT_FINISHED);
    uint earlier = CLUA__RUNS_ITEMS_IN_TURN ? (*finished)++ : atomic_inc(finished);
    if (earlier == clua__local_count() - 1)
        atomic_xchg((volatile global uint *)(self->slot + CLUA__SLOT_OWNER), 0);
}

// An asynchronous copy is the work of no item, so it has a number that none has.
CLUA__INLINE void clua__swap_roles(clua__self self) {
    ulong locals = self->plan[CLUA__PLAN_ITEM_MASK] & ~self->plan[CLUA__PLAN_GROUP_MASK];
    ulong change = ~(self->item << CLUA__ITEM_SHIFT) & locals;
    self->global_stamp ^= change;
    self->local_stamp ^= change;
}
