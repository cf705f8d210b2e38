/* The workloads of bench/suites/libraries.lua, with CLBlast and VkFFT called directly on buffers
 * that exist already. The further arguments are their side and length. */
#include "../baseline.h"

#include <clblast_c.h>
#define VKFFT_BACKEND 3
#include <vkFFT.h>

typedef struct Work {
    cl_command_queue queue;
    cl_mem in, out;
    size_t side, batch;
    VkFFTApplication plan;
} Work;

static void multiply(const Baseline *baseline, void *data) {
    (void)baseline;
    Work *work = data;
    size_t n = work->side;
    check(work->batch == 1 ? CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo,
                                          CLBlastTransposeNo, n, n, n, 1, work->in, 0, n, work->in,
                                          0, n, 0, work->out, 0, n, &work->queue, NULL)
                           : CLBlastSgemmStridedBatched(
                                 CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, n,
                                 n, n, 1, work->in, 0, n, n * n, work->in, 0, n, n * n, 0,
                                 work->out, 0, n, n * n, work->batch, &work->queue, NULL));
}

static void multiply_vector(const Baseline *baseline, void *data) {
    (void)baseline;
    Work *work = data;
    size_t n = work->side;
    check(CLBlastSgemv(CLBlastLayoutRowMajor, CLBlastTransposeNo, n, n, 1, work->in, 0, n, work->in,
                       0, 1, 0, work->out, 0, 1, &work->queue, NULL));
}

static void transform(const Baseline *baseline, void *data) {
    (void)baseline;
    Work *work = data;
    check((cl_int)VkFFTAppend(&work->plan, -1, &(VkFFTLaunchParams){.commandQueue = &work->queue}));
}

static double time_product(const Baseline *baseline, Work *work, size_t side, size_t batch) {
    work->side = side;
    work->batch = batch;
    return median_seconds(baseline, multiply, work);
}

static double time_transform(Baseline *baseline, Work *work, size_t width, size_t height,
                             int is_real) {
    uint64_t bytes = width * height * sizeof(cl_float2);
    VkFFTConfiguration settings = {.FFTdim = height > 1 ? 2 : 1,
                                   .size = {width, height},
                                   .context = &baseline->context,
                                   .device = &baseline->device,
                                   .buffer = &work->out,
                                   .bufferSize = &bytes,
                                   .isInputFormatted = 1,
                                   .inputBuffer = &work->in,
                                   .inputBufferSize = &bytes,
                                   .inputBufferStride = {width},
                                   .performR2C = (uint64_t)is_real,
                                   .makeForwardPlanOnly = 1,
                                   .useLUT = 1};
    work->plan = (VkFFTApplication){0};
    check((cl_int)initializeVkFFT(&work->plan, settings));
    double seconds = median_seconds(baseline, transform, work);
    deleteVkFFT(&work->plan);
    return seconds;
}

int main(int count, char **arguments) {
    if (count != 4) return 2;
    Baseline baseline = open_baseline(arguments[1]);
    size_t side = strtoul(arguments[2], NULL, 10), length = strtoul(arguments[3], NULL, 10);
    size_t floats = 2 * (length > side * side ? length : side * side);
    Work work = {.queue = baseline.queue,
                 .in = make_buffer(&baseline, floats),
                 .out = make_buffer(&baseline, floats)};
    printf("matmul %g\n", time_product(&baseline, &work, side, 1));
    printf("matmul of a vector %g\n", median_seconds(&baseline, multiply_vector, &work));
    printf("matmul of 101 %g\n", time_product(&baseline, &work, 101, 1));
    printf("matmul of a batch %g\n", time_product(&baseline, &work, 64, side / 8));
    printf("fft %g\n", time_transform(&baseline, &work, length, 1, 0));
    printf("fft of 100003 %g\n", time_transform(&baseline, &work, 100003, 1, 0));
    printf("fft of a square %g\n", time_transform(&baseline, &work, side, side, 0));
    printf("rfft of a square %g\n", time_transform(&baseline, &work, side, side, 1));
    return 0;
}
