// Correct kernels that use images.

constant sampler_t unclamped = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
constant sampler_t normalised = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;

// The image keeps the first lane only.
kernel void one_channel(write_only image2d_t canvas) {
    float4 colour;
    colour.x = get_global_id(0);
    write_imagef(canvas, (int2)(get_global_id(0), 0), colour);
}

float pixel_at(read_only image2d_t picture, int x) {
    const sampler_t border = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
    return read_imagef(picture, border, (int2)(x, 0)).x;
}

kernel void border_reads(read_only image2d_t picture, global float *out) {
    out[get_global_id(0)] = pixel_at(picture, 4 * (int)get_global_id(0) - 1);
}

kernel void reads_at_the_edge(read_only image2d_t picture, global float *out) {
    out[0] = read_imagef(picture, unclamped, (float2)(3.75f, 0.75f)).x;
    out[1] = read_imagef(picture, normalised, (float2)(0.625f, 0.5f)).x;
    out[2] = read_imagef(picture, get_image_dim(picture) - 1).x;
}
