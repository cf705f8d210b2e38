#include "os/fork.h"

#include <pthread.h>

#include "base/object.h"

bool fork_lost_drivers;

static void in_child(void) {
    fork_lost_drivers = true;
    objects_disown();
}

static void add_handler(void) { pthread_atfork(NULL, NULL, in_child); }

void fork_watch(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, add_handler);
}
