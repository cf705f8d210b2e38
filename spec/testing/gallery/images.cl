// Kernels that misuse images. NAME_bug has one fault, and NAME is its fixed twin.

constant sampler_t unclamped = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
constant sampler_t clamped =
    CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

// The range is rounded up to whole groups.
kernel void paint_bug(write_only image2d_t canvas) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(canvas, at, (float4)(at.x));
}
kernel void paint(write_only image2d_t canvas) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (all(at < get_image_dim(canvas))) write_imagef(canvas, at, (float4)(at.x));
}

kernel void mirror_bug(read_only image2d_t picture, global float *out) {
    int x = get_global_id(0);
    out[x] = read_imagef(picture, (int2)(get_image_width(picture) - x, 0)).x;
}
kernel void mirror(read_only image2d_t picture, global float *out) {
    int x = get_global_id(0);
    out[x] = read_imagef(picture, (int2)(get_image_width(picture) - 1 - x, 0)).x;
}

float pixel_at(read_only image2d_t picture, int x) {
    return read_imagef(picture, unclamped, (int2)(x, 0)).x;
}

kernel void left_pixels_bug(read_only image2d_t picture, global float *out) {
    int x = get_global_id(0);
    out[x] = pixel_at(picture, x - 1);
}
kernel void left_pixels(read_only image2d_t picture, global float *out) {
    int x = get_global_id(0);
    out[x] = pixel_at(picture, max(x - 1, 0));
}

// Before the first frame there is no history, and a weight of 0 does not cancel a NaN.
kernel void blend_frame_bug(float weight, read_only image2d_t history, global float *out) {
    float old = read_imagef(history, clamped, (int2)(get_global_id(0), 0)).x;
    out[get_global_id(0)] = weight * old + (1 - weight);
}
kernel void blend_frame(float weight, read_only image2d_t history, global float *out) {
    float old = weight > 0 ? read_imagef(history, clamped, (int2)(get_global_id(0), 0)).x : 0;
    out[get_global_id(0)] = weight * old + (1 - weight);
}
