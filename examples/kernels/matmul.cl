/* c = a * b for square matrices whose side n is a multiple of 128.
 *
 * An item computes ROWS x WIDTH elements of c, held in registers. With DEPTH above 0, its group of
 * ACROSS x DOWN items first copies DEPTH columns of a and DEPTH rows of b to local memory. */
#define JOIN(name, width) name##width
#define WIDE(name, width) JOIN(name, width)
#if WIDTH == 1
typedef float Strip;
#else
typedef WIDE(float, WIDTH) Strip;
#endif

kernel __attribute__((reqd_work_group_size(ACROSS, DOWN, 1))) void
matmul(int n, global const float *a, global const Strip *b, global Strip *c) {
    const int column = get_global_id(0), top = get_global_id(1) * ROWS, strips = n / WIDTH;
    Strip sums[ROWS];
#pragma unroll
    for (int row = 0; row < ROWS; row++) sums[row] = 0;

#if DEPTH > 0
    local float a_tile[DOWN * ROWS][DEPTH];
    local Strip b_tile[DEPTH][ACROSS];
    const int x = get_local_id(0), y = get_local_id(1), group_top = top - y * ROWS;
    for (int start = 0; start < n; start += DEPTH) {
        for (int i = y * ACROSS + x; i < DOWN * ROWS * DEPTH; i += ACROSS * DOWN)
            a_tile[i / DEPTH][i % DEPTH] = a[(group_top + i / DEPTH) * n + start + i % DEPTH];
        for (int k = y; k < DEPTH; k += DOWN) b_tile[k][x] = b[(start + k) * strips + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < DEPTH; k++) {
#pragma unroll
            for (int row = 0; row < ROWS; row++)
                sums[row] += a_tile[y * ROWS + row][k] * b_tile[k][x];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
#else
    for (int k = 0; k < n; k++) {
#pragma unroll
        for (int row = 0; row < ROWS; row++)
            sums[row] += a[(top + row) * n + k] * b[k * strips + column];
    }
#endif

#pragma unroll
    for (int row = 0; row < ROWS; row++) c[(top + row) * strips + column] = sums[row];
}
