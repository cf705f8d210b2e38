// Kernels that go wrong in a built-in function or a vector access. NAME_bug has one fault, and NAME
// is its fixed twin.

// The fourth lane is not used, and for the last pixel it is not there.
kernel void brightness_bug(global const float *rgb, global float *out) {
    float4 pixel = vload4(0, rgb + 3 * get_global_id(0));
    out[get_global_id(0)] = pixel.x + pixel.y + pixel.z;
}
kernel void brightness(global const float *rgb, global float *out) {
    float3 pixel = vload3(0, rgb + 3 * get_global_id(0));
    out[get_global_id(0)] = pixel.x + pixel.y + pixel.z;
}

// The offset counts vectors, not elements.
kernel void to_halves_bug(global const float *in, global half *out) {
    int i = get_global_id(0);
    vstore_half2(vload2(i, in), 2 * i, out);
}
kernel void to_halves(global const float *in, global half *out) {
    int i = get_global_id(0);
    vstore_half2(vload2(i, in), i, out);
}

// The aligned form steps by four elements, and the points are packed.
kernel void heights_bug(global const half *points, global float *out) {
    out[get_global_id(0)] = vloada_half3(get_global_id(0), points).z;
}
kernel void heights(global const half *points, global float *out) {
    out[get_global_id(0)] = vload_half3(get_global_id(0), points).z;
}

// The remainder of a negative number is negative.
kernel void residues_bug(global const int *in, global int *out) {
    local int bins[4];
    int i = get_local_id(0);
    bins[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(bins + in[i] % 4);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = bins[i];
}
kernel void residues(global const int *in, global int *out) {
    local int bins[4];
    int i = get_local_id(0);
    bins[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(bins + (in[i] & 3));
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = bins[i];
}

// The length counts elements, not bytes.
kernel void fetch_tile_bug(global const int *in, global int *out) {
    local int tile[4];
    event_t copied = async_work_group_copy(tile, in, sizeof tile, 0);
    wait_group_events(1, &copied);
    out[get_local_id(0)] = tile[3 - get_local_id(0)];
}
kernel void fetch_tile(global const int *in, global int *out) {
    local int tile[4];
    event_t copied = async_work_group_copy(tile, in, 4, 0);
    wait_group_events(1, &copied);
    out[get_local_id(0)] = tile[3 - get_local_id(0)];
}

// The last tile is not whole.
kernel void store_tiles_bug(int n, global int *out) {
    local int tile[4];
    int first = 4 * get_group_id(0);
    tile[get_local_id(0)] = get_global_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t copied = async_work_group_copy(out + first, tile, 4, 0);
    wait_group_events(1, &copied);
}
kernel void store_tiles(int n, global int *out) {
    local int tile[4];
    int first = 4 * get_group_id(0);
    tile[get_local_id(0)] = get_global_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t copied = async_work_group_copy(out + first, tile, min(4, n - first), 0);
    wait_group_events(1, &copied);
}

// The stride of a column is the width.
kernel void first_column_bug(int width, int height, global const int *in, global int *out) {
    local int column[4];
    event_t copied = async_work_group_strided_copy(column, in, height, height, 0);
    wait_group_events(1, &copied);
    out[get_local_id(0)] = column[get_local_id(0)];
}
kernel void first_column(int width, int height, global const int *in, global int *out) {
    local int column[4];
    event_t copied = async_work_group_strided_copy(column, in, height, width, 0);
    wait_group_events(1, &copied);
    out[get_local_id(0)] = column[get_local_id(0)];
}

// The guard covers the result, and not what the function stores.
kernel void phases_bug(int n, global float *cosines, global float *sines) {
    int i = get_global_id(0);
    float sine = sincos(i * 0.5f, &cosines[i]);
    if (i < n) sines[i] = sine;
}
kernel void phases(int n, global float *cosines, global float *sines) {
    int i = get_global_id(0);
    if (i < n) sines[i] = sincos(i * 0.5f, &cosines[i]);
}

// There is room for the exponents of a colour, and the pixel also has an alpha.
kernel void top_exponent_bug(int channels, global const float *in, global int *out) {
    int exponents[3];
    for (int k = 0; k < channels; k++) frexp(in[k], exponents + k);
    *out = max(exponents[0], max(exponents[1], exponents[2]));
}
kernel void top_exponent(int channels, global const float *in, global int *out) {
    int exponents[3];
    for (int k = 0; k < min(channels, 3); k++) frexp(in[k], exponents + k);
    *out = max(exponents[0], max(exponents[1], exponents[2]));
}

// A window may start at any element, and a float4 may not.
kernel void sliding_sums_bug(global const float *in, global float *out) {
    float4 window = *(global const float4 *)(in + get_global_id(0));
    out[get_global_id(0)] = dot(window, (float4)(1));
}
kernel void sliding_sums(global const float *in, global float *out) {
    float4 window = vload4(0, in + get_global_id(0));
    out[get_global_id(0)] = dot(window, (float4)(1));
}

// The header puts the payload off its alignment.
kernel void write_packet_bug(global int *out) {
    out[0] = 4;
    *(global int4 *)(out + 1) = (int4)(5, 6, 7, 8);
}
kernel void write_packet(global int *out) {
    out[0] = 4;
    vstore4((int4)(5, 6, 7, 8), 0, out + 1);
}
