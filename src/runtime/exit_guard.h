/* Finishes queues when the process calls exit() without closing Lua, as os.exit does. PoCL compiles
 * on its own threads, and crashes if exit() destroys LLVM's objects under them. */
#pragma once

#include <pthread.h>

#include "base/base.h"

typedef struct ExitGuard {
    cl_command_queue queue;
    pthread_t thread;
    bool taken;
    struct ExitGuard *next;
} ExitGuard;

void exit_guard_add(ExitGuard *guard, cl_command_queue queue);
void exit_guard_remove(ExitGuard *guard);
