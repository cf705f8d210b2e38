#include "runtime/exit_guard.h"

#include "runtime/gate.h"

/* Thread destructors run before all atexit handlers. An atexit handler of ours would run after
 * those of objects that the driver constructs later, which is too late. */
// NOLINTBEGIN(bugprone-reserved-identifier)
extern int __cxa_thread_atexit_impl(void (*destructor)(void *), void *argument, void *library);
extern void *__dso_handle;
// NOLINTEND(bugprone-reserved-identifier)

/* Shared by all Lua states, because exit() concerns the process. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ExitGuard *guards;

/* A reference to a queue that this thread made and has not yet taken, or NULL. */
static cl_command_queue take_queue(void) {
    cl_command_queue queue = NULL;
    pthread_mutex_lock(&lock);
    for (ExitGuard *guard = guards; guard && !queue; guard = guard->next) {
        if (guard->taken || !pthread_equal(guard->thread, pthread_self())) continue;
        guard->taken = true;
        if (clRetainCommandQueue(guard->queue) == CL_SUCCESS) queue = guard->queue;
    }
    pthread_mutex_unlock(&lock);
    return queue;
}

/* It waits outside the lock, so that a thread that ends holds up no other. */
static void finish_queues_of_thread(void *unused) {
    (void)unused;
    gates_open_all(NULL);
    for (cl_command_queue queue; (queue = take_queue());) {
        clFinish(queue);
        clReleaseCommandQueue(queue);
    }
}

void exit_guard_add(ExitGuard *guard, cl_command_queue queue) {
    static _Thread_local bool registered;
    if (!registered) __cxa_thread_atexit_impl(finish_queues_of_thread, NULL, &__dso_handle);
    registered = true;
    pthread_mutex_lock(&lock);
    *guard = (ExitGuard){.queue = queue, .thread = pthread_self(), .next = guards};
    guards = guard;
    pthread_mutex_unlock(&lock);
}

void exit_guard_remove(ExitGuard *guard) {
    pthread_mutex_lock(&lock);
    ExitGuard **link = &guards;
    while (*link != guard) link = &(*link)->next;
    *link = guard->next;
    pthread_mutex_unlock(&lock);
}
