/* Several states at once, each on a thread of its own. */
#include <pthread.h>
#include <stdio.h>

#include <lualib.h>

#include "clua.h"
#include "test_host.h"

enum { MOST_THREADS = 16 };

typedef struct Worker {
    pthread_t thread;
    pthread_barrier_t *start;
    cl_command_queue queue;
    const char *code;
    int number;
    char result[512];
} Worker;

/* race(): an unguarded write, to show that the sanitizer is watching. */
static int race(lua_State *L) {
    static volatile int shared;
    lua_pushinteger(L, ++shared);
    return 1;
}

static void *work(void *argument) {
    Worker *worker = argument;
    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
    lua_register(L, "race", race);
    pthread_barrier_wait(worker->start);
    if (clua_open(L, &(clua_options){.queue = worker->queue}) == LUA_OK &&
        luaL_loadstring(L, worker->code) == LUA_OK) {
        lua_pushinteger(L, worker->number);
        clua_pcall(L, 1, 1, 0);
    }
    snprintf(worker->result, sizeof worker->result, "%s", luaL_tolstring(L, -1, NULL));
    lua_close(L);
    return NULL;
}

/* threads(count, code [, queue]): what the code returns on each thread, given its number. */
int threads_run(lua_State *L) {
    int count = (int)luaL_checkinteger(L, 1);
    luaL_argcheck(L, count >= 1 && count <= MOST_THREADS, 1, "out of range");
    const char *code = luaL_checkstring(L, 2);
    Worker workers[MOST_THREADS];
    pthread_barrier_t start;
    pthread_barrier_init(&start, NULL, (unsigned)count);
    for (int i = 0; i < count; i++) {
        workers[i] =
            (Worker){.start = &start, .queue = lua_touserdata(L, 3), .code = code, .number = i + 1};
        pthread_create(&workers[i].thread, NULL, work, &workers[i]);
    }
    for (int i = 0; i < count; i++) pthread_join(workers[i].thread, NULL);
    pthread_barrier_destroy(&start);
    for (int i = 0; i < count; i++) lua_pushstring(L, workers[i].result);
    return count;
}
