/* A simulation step from C, and the same step from an embedded script, on the same queue. */
#include "baseline.h"

#include <clua.h>
#include <lauxlib.h>
#include <lualib.h>

enum { ROUNDS = 21 };

static const char source[] =
    "kernel void pull(global float *v, global const float *x, float dt) {"
    "    v[get_global_id(0)] -= x[get_global_id(0)] * dt; }"
    "kernel void damp(global float *v, float keep) { v[get_global_id(0)] *= keep; }"
    "kernel void move(global float *x, global const float *v, float dt) {"
    "    x[get_global_id(0)] += v[get_global_id(0)] * dt; }";

static const char script[] =
    "local cl, source, x, v = require 'clua', ...\n"
    "local program, n = cl.program(source), #x\n"
    "local function kernels(dt)\n"
    "  program.pull(n, v, x, dt) program.damp(n, v, 0.9999) program.move(n, x, v, dt)\n"
    "end\n"
    "local function arrays(dt) v:assign((v - x * dt) * 0.9999) x:assign(x + v * dt) end\n"
    "return kernels, arrays";

typedef struct World {
    Baseline baseline;
    size_t count;
    cl_mem x, v;
    cl_kernel pull, damp, move;
    lua_State *L;
} World;

static void check_lua(lua_State *L, int status) {
    if (status == LUA_OK) return;
    fprintf(stderr, "%s\n", lua_tostring(L, -1));
    exit(1);
}

static void launch(const World *world, cl_kernel kernel, cl_uint position, float value) {
    check(clSetKernelArg(kernel, position, sizeof value, &value));
    check(clEnqueueNDRangeKernel(world->baseline.queue, kernel, 1, NULL, &world->count, NULL, 0,
                                 NULL, NULL));
}

typedef enum Driver { FROM_C, SCRIPT_KERNELS, SCRIPT_ARRAYS, DRIVER_COUNT } Driver;

static void step(const World *world, Driver driver, float dt) {
    if (driver == FROM_C) {
        launch(world, world->pull, 2, dt);
        launch(world, world->damp, 1, 0.9999F);
        launch(world, world->move, 2, dt);
        return;
    }
    lua_pushvalue(world->L, (int)driver);
    lua_pushnumber(world->L, dt);
    check_lua(world->L, clua_pcall(world->L, 1, 0, 0));
}

static cl_kernel make_kernel(const World *world, const char *name, cl_mem first, cl_mem second) {
    cl_kernel kernel = build_kernel(&world->baseline, source, "", name);
    check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &first));
    if (second) check(clSetKernelArg(kernel, 1, sizeof(cl_mem), &second));
    return kernel;
}

static void open_world(World *world) {
    world->x = make_buffer(&world->baseline, world->count);
    world->v = make_buffer(&world->baseline, world->count);
    world->pull = make_kernel(world, "pull", world->v, world->x);
    world->damp = make_kernel(world, "damp", world->v, NULL);
    world->move = make_kernel(world, "move", world->x, world->v);
    lua_State *L = world->L = luaL_newstate();
    luaL_openlibs(L);
    check_lua(L, clua_open(L, &(clua_options){.queue = world->baseline.queue}));
    lua_pop(L, 1);
    check_lua(L, luaL_loadstring(L, script));
    lua_pushstring(L, source);
    check_lua(L, clua_push_array(L, world->x, "float", 0, NULL));
    check_lua(L, clua_push_array(L, world->v, "float", 0, NULL));
    check_lua(L, clua_pcall(L, 3, 2, 0));
}

/* The seconds of one step. Every run starts from ones, so all must end on the same value. */
static double run(const World *world, Driver driver, int steps, int waits, float *result) {
    cl_command_queue queue = world->baseline.queue;
    for (int i = 0; i < 2; i++)
        check(clEnqueueFillBuffer(queue, i ? world->x : world->v, &(float){1}, sizeof(float), 0,
                                  world->count * sizeof(float), 0, NULL, NULL));
    check(clFinish(queue));
    double start = now();
    for (int i = 0; i < steps; i++) {
        step(world, driver, 0.001F + 0.0001F * (float)(i % 2));
        if (waits || i == steps - 1) check(clFinish(queue));
    }
    double seconds = (now() - start) / steps;
    check(clEnqueueReadBuffer(queue, world->x, CL_TRUE, 0, sizeof *result, result, 0, NULL, NULL));
    return seconds;
}

/* Arguments after the device's type: elements, steps, and 1 to wait after each step. */
int main(int argc, char **argv) {
    static const char *const names[] = {"c", "kernels", "arrays"};
    if (argc != 5) return 2;
    World world = {.baseline = open_baseline(argv[1]), .count = strtoul(argv[2], NULL, 10)};
    int steps = (int)strtol(argv[3], NULL, 10), waits = argv[4][0] == '1';
    open_world(&world);
    double times[DRIVER_COUNT][ROUNDS];
    float results[DRIVER_COUNT];
    for (int round = 0; round < ROUNDS; round++)
        for (Driver driver = 0; driver < DRIVER_COUNT; driver++)
            times[driver][round] = run(&world, driver, steps, waits, &results[driver]);
    for (Driver driver = 0; driver < DRIVER_COUNT; driver++) {
        float ratio = results[driver] / results[FROM_C];
        check(ratio > 0.999F && ratio < 1.001F ? CL_SUCCESS : CL_INVALID_VALUE);
        qsort(times[driver], ROUNDS, sizeof(double), by_value);
        printf("%s %g\n", names[driver], times[driver][ROUNDS / 2]);
    }
    lua_close(world.L);
    return 0;
}
