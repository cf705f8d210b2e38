#include "launch/fence.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Reaches any 32-bit index of doubles. It takes addresses only, and no memory. */
#define WIDEST_STRETCH ((size_t)33 << 30)

/* A kernel that strays over more pages than this is left to crash. */
enum { MOST_PAGES_OPENED = 4096 };

/* Signals concern the whole process. */
static Fence *volatile watched;
static struct sigaction displaced;
static atomic_int pages_opened;
static size_t page_size;

static void CL_CALLBACK free_fence(cl_mem buffer, void *argument) {
    (void)buffer;
    Fence *fence = argument;
    munmap(fence->data - fence->width, fence->size + 2 * fence->width);
    free(fence);
}

/* Narrower stretches are for a process whose address space is limited. */
static Fence *new_fence(size_t size) {
    Fence *fence = calloc(1, sizeof *fence);
    for (size_t width = WIDEST_STRETCH; fence && width >= MIB; width /= 1024) {
        char *start = mmap(NULL, size + 2 * width, PROT_NONE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (start == MAP_FAILED) continue;
        *fence = (Fence){.data = start + width, .size = size, .width = width};
        if (mprotect(fence->data, size, PROT_READ | PROT_WRITE) == 0) {
            if (size >= 4 * MIB) madvise(fence->data, size, MADV_HUGEPAGE);
            return fence;
        }
        munmap(start, size + 2 * width);
    }
    free(fence);
    return NULL;
}

cl_mem fence_buffer(cl_context context, size_t size, Fence **fence, cl_int *status) {
    Fence *made = new_fence(size);
    *status = CL_OUT_OF_HOST_MEMORY;
    if (!made) return NULL;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, size, made->data, status);
    if (buffer) *status = clSetMemObjectDestructorCallback(buffer, free_fence, made);
    if (*status == CL_SUCCESS) {
        *fence = made;
        return buffer;
    }
    if (buffer) clReleaseMemObject(buffer);
    free_fence(NULL, made);
    return NULL;
}

/* Returning repeats the access: on an open page, or else under the handler that was there before.
 */
static void on_fault(int number, siginfo_t *info, void *unused) {
    (void)unused;
    char *address = info->si_addr;
    for (Fence *fence = watched; fence; fence = fence->next) {
        uintptr_t start = (uintptr_t)fence->data - fence->width;
        if ((uintptr_t)address - start >= fence->size + 2 * fence->width) continue;
        atomic_compare_exchange_strong(&fence->hit, &(char *){NULL}, address);
        char *page = address - (uintptr_t)address % page_size;
        if (++pages_opened <= MOST_PAGES_OPENED &&
            mprotect(page, page_size, PROT_READ | PROT_WRITE) == 0)
            return;
    }
    sigaction(number, &displaced, NULL);
}

/* Drivers install handlers whenever they compile, so ours goes in front at each launch. */
void fence_watch(Fence *list) {
    if (watched) fence_unwatch(watched);
    page_size = (size_t)sysconf(_SC_PAGESIZE);
    pages_opened = 0;
    watched = list;
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO},
              &displaced);
}

void fence_unwatch(const Fence *list) {
    if (watched != list) return;
    sigaction(SIGSEGV, &displaced, NULL);
    watched = NULL;
}

const char *fence_first_hit(void) {
    for (const Fence *fence = watched; fence; fence = fence->next)
        if (fence->hit) return fence->subject;
    return NULL;
}
