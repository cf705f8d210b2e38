/* The kernels of examples/lua_*.lua and of compiler.lua, as one would write them in OpenCL C. */

kernel void mandelbrot(global int *counts, float left, float top, float step, int depth) {
    int column = get_global_id(0), row = get_global_id(1), width = get_global_size(0);
    float cx = left + column * step, cy = top + row * step, x = 0, y = 0;
    int count = 0;
    while (count < depth && x * x + y * y <= 4) {
        float next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
        count++;
    }
    counts[row * width + column] = count;
}

kernel void nbody(global float4 *moved, global float3 *velocities, global const float4 *bodies,
                  float dt, int count) {
    int i = get_global_id(0);
    float4 body = bodies[i];
    float3 acceleration = 0;
    for (int j = 0; j < count; j++) {
        float4 other = bodies[j];
        float3 apart = other.xyz - body.xyz;
        float inverse = rsqrt(dot(apart, apart) + 1e-4f);
        acceleration += apart * (other.w * inverse * inverse * inverse);
    }
    float3 velocity = velocities[i] + acceleration * dt;
    velocities[i] = velocity;
    moved[i] = body + (float4)(velocity, 0) * dt;
}

#define TILE 16

kernel void matmul(global float *c, global const float *a, global const float *b, int rows,
                   int inner, int columns) {
    local float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int column = get_global_id(0), row = get_global_id(1);
    int x = get_local_id(0), y = get_local_id(1);
    float sum = 0;
    for (int start = 0; start < inner; start += TILE) {
        a_tile[y][x] = row < rows && start + x < inner ? a[row * inner + start + x] : 0;
        b_tile[y][x] =
            start + y < inner && column < columns ? b[(start + y) * columns + column] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++) sum += a_tile[y][k] * b_tile[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (row < rows && column < columns) c[row * columns + column] = sum;
}

kernel void histogram(global uint *counts, global const uchar *bytes, int length) {
    local uint own[256];
    for (int bin = get_local_id(0); bin < 256; bin += get_local_size(0)) own[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_global_id(0); i < length; i += get_global_size(0)) atomic_inc(&own[bytes[i]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int bin = get_local_id(0); bin < 256; bin += get_local_size(0))
        atomic_add(&counts[bin], own[bin]);
}

kernel void stencil(global float *out, global const float *m, int rows, int columns) {
    int x = get_global_id(0), y = get_global_id(1);
    out[y * columns + x] = m[y * columns + max(x - 1, 0)] +
                           m[y * columns + min(x + 1, columns - 1)] +
                           m[max(y - 1, 0) * columns + x] + m[min(y + 1, rows - 1) * columns + x];
}

kernel void sparse_product(global float *out, global const int *starts, global const int *columns,
                           global const float *values, global const float *x) {
    int row = get_global_id(0);
    float sum = 0;
    for (int at = starts[row] - 1, stop = starts[row + 1] - 1; at < stop; at++)
        sum += values[at] * x[columns[at] - 1];
    out[row] = sum;
}

kernel void gather(global float *out, global const float *values, global const int *indices) {
    int i = get_global_id(0);
    out[i] = values[indices[i] - 1];
}

kernel void add_integers(global int *out, global const int *a, global const int *b) {
    int i = get_global_id(0);
    out[i] = a[i] + b[i];
}

kernel void scale(global float *out, global const float *a, float k) {
    int i = get_global_id(0);
    out[i] = a[i] * k;
}
