// This is apart from images.cl because rusticl aborts on a program with both sampler arguments and
// constant samplers.

kernel void clamped_reads(read_only image2d_t picture, sampler_t sampler, global float *out) {
    out[0] = read_imagef(picture, sampler, (int2)(-5, 0)).x;
    out[1] = read_imagef(picture, sampler, (int2)(100, 100)).x;
}
