/* Threads: clua's own short-lived ones, and what it needs to know of the others. */
#pragma once

#include "base/base.h"

enum { MOST_THREADS = 8 };
#define WORTH_THREADS (32 * MIB)

/* Returns a status, which is CL_SUCCESS for work that cannot fail. */
typedef cl_int (*ThreadWork)(void *job, int thread, size_t offset, size_t size);

/* Gives each thread one part of `size` bytes, waits for all, and returns the first failure. */
cl_int threads_share(ThreadWork work, void *job, size_t size);

/* Runs when this thread ends, and if it calls exit(), before any atexit handler. */
void thread_at_exit(void (*function)(void *unused));

/* The bytes of this thread's stack. */
size_t thread_stack_size(void);

/* Sets the stack of the threads that are started from now on, and returns what it was. */
size_t threads_set_stack_size(size_t size);

/* The largest stack, up to `wanted`, that a thread for each core can safely be given. */
size_t threads_affordable_stack(size_t wanted);
