// Each pointer of a twin travels with the bounds of the object that it was made from.

CLUA__INLINE clua__bounds clua__object(ulong start, ulong size, uint region) {
    clua__bounds bounds = {start, size, start, region};
    return bounds;
}

CLUA__INLINE clua__bounds clua__unchecked(void) {
    return clua__object(0, ULONG_MAX, CLUA__REGION_UNCHECKED);
}

CLUA__INLINE clua__bounds clua__argument(clua__self self, ulong start, uint region) {
    clua__bounds bounds = {start, clua__entry(self->plan, region, CLUA__ENTRY_SIZE),
                           start - clua__entry(self->plan, region, CLUA__ENTRY_SKEW), region};
    return bounds;
}

CLUA__INLINE bool clua__contains(clua__bounds bounds, ulong address, ulong size) {
    return address - bounds.start <= bounds.size - size && size <= bounds.size;
}

// For an array that is a member of a struct, or the lanes of a vector.
CLUA__INLINE clua__bounds clua__narrow(clua__bounds bounds, ulong start, ulong size) {
    if (clua__contains(bounds, start, size)) bounds.start = start, bounds.size = size;
    return bounds;
}

CLUA__INLINE clua__bounds clua__widen(clua__self self, clua__bounds bounds) {
    if (bounds.region < CLUA__REGION_END) return bounds;
    ulong skew = clua__entry(self->plan, bounds.region, CLUA__ENTRY_SKEW);
    return clua__argument(self, bounds.origin + skew, bounds.region);
}

#if CLUA__LISTED
// A pointer that was loaded from memory, or made from an integer, has lost its bounds, and `start`
// is its value. An access must lie in an object that this value points into, or just past. If there
// is none, any object will do. The listed objects from `first` to `stop` are in its memory.
CLUA__RARE clua__bounds clua__search(clua__plan plan, private const clua__bounds *listed,
                                     uint first, uint stop, bool may_be_shared, ulong base,
                                     ulong address, ulong size) {
    clua__bounds home = clua__object(base, 0, base ? CLUA__REGION_LOST : CLUA__REGION_NULL);
    clua__bounds host = home;
    uint shared = plan[CLUA__PLAN_FIRST_SHARED];
    uint count = stop + (may_be_shared ? plan[CLUA__PLAN_REGION_COUNT] - shared : 0);
    for (uint i = first; i < count; i++) {
        clua__bounds each;
        if (i < stop) {
            each = listed[i];
        } else {
            uint region = shared + i - stop;
            each = clua__object(clua__entry(plan, region, CLUA__ENTRY_OFFSET),
                                clua__entry(plan, region, CLUA__ENTRY_SIZE), region);
            each.origin -= clua__entry(plan, region, CLUA__ENTRY_SKEW);
        }
        bool is_home = each.size && base - each.start <= each.size;
        if (clua__contains(each, address, size)) {
            host = each;
            if (is_home) return each;
        }
        if (is_home) home = each;
    }
    return home.size ? home : host;
}

// With `is_partial`, the list lacks some object of that memory, so one that is not found passes.
CLUA__INLINE clua__bounds clua__find(clua__self self, clua__bounds bounds, ulong address,
                                     ulong size, uint first, uint stop, bool may_be_shared,
                                     bool is_partial) {
    if (bounds.region != CLUA__REGION_LOST) return bounds;
    bounds = clua__search(self->plan, self->listed, first, stop, may_be_shared, bounds.start,
                          address, size);
    bool is_found = clua__contains(bounds, address, size) || bounds.region == CLUA__REGION_NULL;
    return is_partial && !is_found ? clua__unchecked() : bounds;
}
#endif

CLUA__RARE void clua__refuse(global ulong *work, uint site, uint region, ulong item, ulong offset,
                             ulong size, ulong start, ulong limit, bool is_aligned) {
    bool is_inside = offset - start <= limit - size && size <= limit;
    uint kind = !is_inside   ? CLUA__KIND_OUTSIDE
                : is_aligned ? CLUA__KIND_READ_ONLY
                             : CLUA__KIND_MISALIGNED;
    clua__record(work, site, CLUA__SHELF_ACCESS, kind, region, item, limit, offset - start, size);
}

// Checks `size` bytes that lie `skip` after `address`. A site of 0 refuses without a word. The
// compiler aligns an array as it likes, so an access is misaligned only if its offset is too.
CLUA__INLINE bool clua__check(clua__self self, uint site, clua__bounds bounds, ulong address,
                              uint skip, ulong size, uint alignment, bool writes) {
    ulong offset = address - bounds.origin;
    bool is_aligned = (offset & (alignment - 1)) == 0 || (address & (alignment - 1)) == 0;
    bool is_refused = writes && clua__has_flag(self->plan, bounds.region, CLUA__FLAG_READ_ONLY);
    if (!CLUA__UNLIKELY(!clua__contains(bounds, address + skip, size) || !is_aligned || is_refused))
        return true;
    if (!site) return false;
    self->faults++;
    clua__refuse(self->work, site, bounds.region, self->item, offset + skip, size,
                 bounds.start - bounds.origin, bounds.size, is_aligned);
    return false;
}
