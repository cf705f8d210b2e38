// Coordinates in images. Each is checked as four lanes, of which the unused are 0 in a size of 1.

// Not every driver can tell the size of every kind of image.
CLUA__INLINE int4 clua__image_size(clua__self self, uint region) {
    return (int4)(clua__entry(self->plan, region, CLUA__ENTRY_WIDTH),
                  clua__entry(self->plan, region, CLUA__ENTRY_HEIGHT),
                  clua__entry(self->plan, region, CLUA__ENTRY_DEPTH), 1);
}

CLUA__INLINE bool clua__check_pixel(clua__self self, uint site, uint region, int4 at) {
    if (!CLUA__UNLIKELY(any(as_uint4(at) >= as_uint4(clua__image_size(self, region))))) return true;
    if (!site) return false;
    self->faults++;
    clua__record(self->work, site, CLUA__SHELF_ACCESS, CLUA__KIND_OUTSIDE_IMAGE, region, self->item,
                 at.x, at.y, at.z);
    return false;
}

// Only CLK_ADDRESS_NONE leaves it to the kernel to stay inside. A layer is always clamped, and
// comes here as 0.
CLUA__INLINE bool clua__check_sampled_pixel(clua__self self, uint site, uint region, uint sampler,
                                            int4 at) {
    return !(sampler >> CLUA__FLAG_UNCLAMPED & 1) || clua__check_pixel(self, site, region, at);
}

// Linear filtering may touch the far edge.
CLUA__INLINE bool clua__check_sample(clua__self self, uint site, uint region, uint sampler,
                                     float4 at) {
    if (!(sampler >> CLUA__FLAG_UNCLAMPED & 1)) return true;
    float4 edge = convert_float4(clua__image_size(self, region));
    if (sampler >> CLUA__FLAG_NORMALIZED & 1) at *= edge;
    int4 pixel = convert_int4_sat(floor(at));
    if (sampler >> CLUA__FLAG_LINEAR & 1) pixel += at == edge;
    return clua__check_pixel(self, site, region, pixel);
}

// Filtering, and conversion from half, keep poison a NaN.
CLUA__INLINE void clua__suspect_pixel(clua__self self, uint site, uint region, uint4 bits,
                                      bool is_float) {
    bool is_poison = any(is_float ? (bits & 0x7FFFFFFF) > 0x7F800000 : bits == CLUA__POISON);
    if (CLUA__UNLIKELY(is_poison || clua__has_flag(self->plan, region, CLUA__FLAG_UNWRITTEN)))
        clua__suspect(self, site, region, -1);
}
