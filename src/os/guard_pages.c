#include "os/guard_pages.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "os/pages.h"

/* Reaches any 32-bit index of doubles. It takes addresses only, and no memory. */
#define WIDEST_STRETCH ((size_t)33 << 30)

/* A kernel that strays over more pages than this is left to crash. */
enum { MOST_PAGES_OPENED = 4096 };

/* Signals concern the whole process. */
static GuardPages *volatile watched;
static struct sigaction displaced;
static atomic_int pages_opened;
static size_t page_bytes;

void guard_pages_destroy(void *argument) {
    GuardPages *pages = argument;
    if (pages) munmap(pages->data - pages->width, pages->size + 2 * pages->width);
    free(pages);
}

/* Narrower stretches are for a process whose address space is limited. */
GuardPages *guard_pages_create(size_t size) {
    GuardPages *pages = calloc(1, sizeof *pages);
    for (size_t width = WIDEST_STRETCH; pages && width >= MIB; width /= 1024) {
        char *start = mmap(NULL, size + 2 * width, PROT_NONE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (start == MAP_FAILED) continue;
        *pages = (GuardPages){.data = start + width, .size = size, .width = width};
        if (mprotect(pages->data, size, PROT_READ | PROT_WRITE) == 0) {
            pages_prefer_huge(pages->data, size);
            return pages;
        }
        munmap(start, size + 2 * width);
    }
    free(pages);
    return NULL;
}

/* Returning repeats the access: on an open page, or else under the handler that was there before.
 */
static void on_fault(int number, siginfo_t *info, void *unused) {
    (void)unused;
    char *address = info->si_addr;
    for (GuardPages *pages = watched; pages; pages = pages->next) {
        uintptr_t start = (uintptr_t)pages->data - pages->width;
        if ((uintptr_t)address - start >= pages->size + 2 * pages->width) continue;
        atomic_compare_exchange_strong(&pages->hit, &(char *){NULL}, address);
        char *page = address - (uintptr_t)address % page_bytes;
        if (++pages_opened <= MOST_PAGES_OPENED &&
            mprotect(page, page_bytes, PROT_READ | PROT_WRITE) == 0)
            return;
    }
    sigaction(number, &displaced, NULL);
}

/* Drivers install handlers whenever they compile, so ours goes in front at each launch. */
void guard_pages_watch(GuardPages *list) {
    if (watched) guard_pages_unwatch(watched);
    page_bytes = page_size();
    pages_opened = 0;
    watched = list;
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO},
              &displaced);
}

void guard_pages_unwatch(const GuardPages *list) {
    if (watched != list) return;
    sigaction(SIGSEGV, &displaced, NULL);
    watched = NULL;
}

const char *guard_pages_first_hit(void) {
    for (const GuardPages *pages = watched; pages; pages = pages->next)
        if (pages->hit) return pages->subject;
    return NULL;
}
