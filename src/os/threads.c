#include "os/threads.h"

#include <pthread.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

typedef struct Part {
    ThreadWork work;
    void *job;
    int number;
    size_t offset, size;
    cl_int status;
    bool has_thread;
    pthread_t thread;
} Part;

static void *run_part(void *argument) {
    Part *part = argument;
    part->status = part->work(part->job, part->number, part->offset, part->size);
    return NULL;
}

cl_int threads_share(ThreadWork work, void *job, size_t size) {
    int count = (int)max64(1, min64(MOST_THREADS, sysconf(_SC_NPROCESSORS_ONLN)));
    size_t share = (size / (size_t)count / (4 * KIB) + 1) * 4 * KIB;
    Part parts[MOST_THREADS];
    for (int i = 0; i < count; i++) {
        size_t offset = min_size(size, (size_t)i * share);
        parts[i] = (Part){work, job, i, offset, .size = min_size(share, size - offset)};
        parts[i].has_thread =
            i + 1 < count && pthread_create(&parts[i].thread, NULL, run_part, &parts[i]) == 0;
        if (!parts[i].has_thread) run_part(&parts[i]);
    }
    cl_int status = CL_SUCCESS;
    for (int i = 0; i < count; i++) {
        if (parts[i].has_thread) pthread_join(parts[i].thread, NULL);
        if (status == CL_SUCCESS) status = parts[i].status;
    }
    return status;
}

// NOLINTBEGIN(bugprone-reserved-identifier)
extern int __cxa_thread_atexit_impl(void (*destructor)(void *), void *argument, void *library);
extern void *__dso_handle;
// NOLINTEND(bugprone-reserved-identifier)

void thread_at_exit(void (*function)(void *unused)) {
    __cxa_thread_atexit_impl(function, NULL, &__dso_handle);
}

size_t thread_stack_size(void) {
    pthread_attr_t attributes;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return 0;
    pthread_attr_getstacksize(&attributes, &size);
    pthread_attr_destroy(&attributes);
    return size;
}

size_t threads_set_stack_size(size_t size) {
    pthread_attr_t attributes;
    size_t before = 0;
    if (pthread_getattr_default_np(&attributes) != 0) return 0;
    pthread_attr_getstacksize(&attributes, &before);
    if (pthread_attr_setstacksize(&attributes, size) == 0) pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
    return before;
}

static bool is_limited(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY;
}

/* An untouched stack costs only addresses, unless those are limited or the kernel counts them. */
size_t threads_affordable_stack(size_t wanted) {
    FILE *policy = fopen("/proc/sys/vm/overcommit_memory", "re");
    bool is_counted = policy && fgetc(policy) == '2';
    if (policy) fclose(policy);
    if (is_counted || is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA)) return 0;
    return min_size(wanted, (size_t)sysconf(_SC_PHYS_PAGES) / 4 * (size_t)sysconf(_SC_PAGESIZE));
}
