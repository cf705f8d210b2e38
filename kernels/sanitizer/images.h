// Coordinates in images. Each is checked as four lanes, of which the unused are 0 in a size of 1.

CLUA__INLINE bool clua__check_pixel(clua__self self, uint site, uint region, int4 at, int4 size) {
    if (!CLUA__UNLIKELY(any(as_uint4(at) >= as_uint4(size)))) return true;
    if (!site) return false;
    self->faults++;
    clua__record(self->work, site, CLUA__SHELF_ACCESS, CLUA__KIND_OUTSIDE_IMAGE, region, self->item,
                 as_ulong(size.xy), as_ulong(at.xy), as_ulong((int2)(at.z, size.z)));
    return false;
}

// Only CLK_ADDRESS_NONE leaves it to the kernel to stay inside. A layer is always clamped, and comes
// here as 0. Linear filtering may touch the far edge.
CLUA__INLINE bool clua__check_sample(clua__self self, uint site, uint region, uint sampler,
                                     float4 at, int4 size) {
    if (!(sampler >> CLUA__FLAG_UNCLAMPED & 1)) return true;
    float4 edge = convert_float4(size);
    if (sampler >> CLUA__FLAG_NORMALIZED & 1) at *= edge;
    int4 pixel = convert_int4_sat(floor(at));
    if (sampler >> CLUA__FLAG_LINEAR & 1) pixel += at == edge;
    return clua__check_pixel(self, site, region, pixel, size);
}

CLUA__INLINE bool clua__check_sampled_pixel(clua__self self, uint site, uint region, uint sampler,
                                            int4 at, int4 size) {
    return !(sampler >> CLUA__FLAG_UNCLAMPED & 1) ||
           clua__check_pixel(self, site, region, at, size);
}
