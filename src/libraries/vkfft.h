/* The part of VkFFT that clua uses. This includes none of clua's headers, so that changing them
 * does not compile VkFFT again. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include <CL/cl.h>

/* A transform of the middle axis of shape (outer, length, inner). */
typedef struct Transform {
    uint64_t outer, length, inner;
    bool is_double, is_inverse, in_place;
    bool is_real;    /* between `length` reals and `length / 2 + 1` complex numbers; `inner` is 1 */
    bool pairs_rows; /* two real rows may share one complex transform */
} Transform;

typedef struct Vkfft Vkfft;

/* The device memory that a plan holds, and that it needs while it runs. */
typedef struct VkfftSizes {
    size_t tables, scratch;
} VkfftSizes;

/* These two return 0, or one of VkFFT's error codes. `is_miscompiled` is the trait miscompiles_fft.
 */
int vkfft_create(Vkfft **plan, cl_context context, cl_device_id device, const Transform *transform,
                 bool is_miscompiled);

/* An inverse real transform overwrites its input. */
int vkfft_run(Vkfft *plan, cl_command_queue queue, cl_mem out, cl_mem in, cl_mem scratch);

VkfftSizes vkfft_sizes(const Vkfft *plan);
void vkfft_destroy(Vkfft *plan);
