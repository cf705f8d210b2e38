/* The kernels of which a launch may still be wanted, with the arguments that have been set. */
#pragma once

#include "record/memory.h"

/* Starts a message with the kernel's name and arguments, and gives its distinct buffers and images
 * on the heap. NULL if no launch of it is wanted. */
Memory *kernel_describe(cl_kernel handle, Message *message, size_t *memory_count);

/* No more is wanted of this kernel, or of any other with its name and build. */
void kernel_is_recorded(cl_kernel handle);
