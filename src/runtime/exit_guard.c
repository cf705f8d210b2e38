#include "runtime/exit_guard.h"

#include "os/fork.h"
#include "os/threads.h"
#include "runtime/user_event.h"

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
    if (fork_lost_drivers) return;
    user_events_set_abandoned(NULL);
    for (cl_command_queue queue; (queue = take_queue());) {
        clFinish(queue);
        clReleaseCommandQueue(queue);
    }
}

void exit_guard_add(ExitGuard *guard, cl_command_queue queue) {
    static _Thread_local bool registered;
    /* An atexit handler would run too late, after those of objects that the driver makes later. */
    if (!registered) thread_at_exit(finish_queues_of_thread);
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
