// Kernels that take a sampler. NAME_bug has one fault, and NAME is its fixed twin. They are apart
// from images.cl because rusticl aborts on a program that also has constant samplers.

// The caller's sampler does not clamp.
kernel void row_below_bug(read_only image2d_t picture, sampler_t sampler, int y,
                          global float *out) {
    int x = get_global_id(0);
    out[x] = read_imagef(picture, sampler, (int2)(x, y + 1)).x;
}
kernel void row_below(read_only image2d_t picture, sampler_t sampler, int y, global float *out) {
    int x = get_global_id(0), below = min(y + 1, get_image_height(picture) - 1);
    out[x] = read_imagef(picture, sampler, (int2)(x, below)).x;
}
