#include "core/exit_guard.h"

/* Thread destructors run before all atexit handlers. An atexit handler of ours would run after
 * those of objects that the driver constructs later, which is too late. */
// NOLINTBEGIN(bugprone-reserved-identifier)
extern int __cxa_thread_atexit_impl(void (*destructor)(void *), void *argument, void *library);
extern void *__dso_handle;
// NOLINTEND(bugprone-reserved-identifier)

/* Shared by all Lua states, because exit() concerns the process. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ExitGuard *guards;

static void finish_queues_of_thread(void *unused) {
    (void)unused;
    pthread_mutex_lock(&lock);
    for (const ExitGuard *guard = guards; guard; guard = guard->next)
        if (pthread_equal(guard->thread, pthread_self())) clFinish(guard->queue);
    pthread_mutex_unlock(&lock);
}

void exit_guard_add(ExitGuard *guard, cl_command_queue queue) {
    static _Thread_local bool registered;
    if (!registered) __cxa_thread_atexit_impl(finish_queues_of_thread, NULL, &__dso_handle);
    registered = true;
    pthread_mutex_lock(&lock);
    *guard = (ExitGuard){queue, pthread_self(), guards};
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
