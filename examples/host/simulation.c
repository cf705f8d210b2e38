/* A host that owns a simulation's OpenCL objects, and lets a Lua script set the forces.
 *
 *     simulation SCRIPT [STEPS]
 *
 * The script is loaded again whenever it changes, and its errors do not stop the simulation. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include <clua.h>
#include <lauxlib.h>
#include <lualib.h>

enum { POINTS = 64, STEPS_PER_SECOND = 60 };

static const char *move_source =
    "kernel void move(global float *height, global const float *speed, float dt) {\n"
    "    height[get_global_id(0)] += speed[get_global_id(0)] * dt;\n"
    "}\n";

typedef struct Simulation {
    cl_context context;
    cl_command_queue queue;
    cl_mem height, speed;
    cl_kernel move;
    float dt;
} Simulation;

typedef struct Script {
    lua_State *L;
    const char *path;
    struct stat loaded;
    int step; /* a reference to the script's function, or LUA_NOREF */
} Script;

static void check(cl_int status) {
    if (status == CL_SUCCESS) return;
    fprintf(stderr, "OpenCL status %d\n", status);
    exit(1);
}

static cl_mem make_buffer(cl_context context, float values[POINTS]) {
    cl_int status;
    cl_mem buffer =
        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, POINTS * sizeof(float), values, &status);
    check(status);
    return buffer;
}

static cl_kernel make_kernel(cl_context context) {
    cl_int status;
    cl_program program = clCreateProgramWithSource(context, 1, &move_source, NULL, &status);
    check(status);
    check(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "move", &status);
    check(status);
    clReleaseProgram(program);
    return kernel;
}

static Simulation open_simulation(void) {
    cl_platform_id platform;
    cl_device_id device;
    cl_int status;
    check(clGetPlatformIDs(1, &platform, NULL));
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    Simulation self = {.dt = 1.0F / STEPS_PER_SECOND};
    self.context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status);
    self.queue = clCreateCommandQueueWithProperties(self.context, device, NULL, &status);
    check(status);

    float values[POINTS] = {0};
    self.speed = make_buffer(self.context, values);
    for (int i = 0; i < POINTS; i++) values[i] = (float)(i < 16 ? i * 47 : (63 - i) * 16) / 752;
    self.height = make_buffer(self.context, values);
    self.move = make_kernel(self.context);
    check(clSetKernelArg(self.move, 0, sizeof(cl_mem), &self.height));
    check(clSetKernelArg(self.move, 1, sizeof(cl_mem), &self.speed));
    check(clSetKernelArg(self.move, 2, sizeof self.dt, &self.dt));
    return self;
}

static void close_simulation(const Simulation *self) {
    check(clFinish(self->queue));
    check(clReleaseKernel(self->move));
    check(clReleaseMemObject(self->height));
    check(clReleaseMemObject(self->speed));
    check(clReleaseCommandQueue(self->queue));
    check(clReleaseContext(self->context));
}

/* Prints and pops the message if `status` is an error. */
static int succeeded(lua_State *L, int status) {
    if (status == LUA_OK) return 1;
    fprintf(stderr, "%s\n", lua_isstring(L, -1) ? lua_tostring(L, -1) : "the script failed");
    lua_pop(L, 1);
    return 0;
}

static void set_global(lua_State *L, int status, const char *name) {
    if (!succeeded(L, status)) exit(1);
    lua_setglobal(L, name);
}

static lua_State *open_lua(const Simulation *simulation) {
    lua_State *L = luaL_newstate();
    if (!L) exit(1);
    luaL_openlibs(L);
    clua_options options = {.queue = simulation->queue, .memory_limit = 256 << 20};
    set_global(L, clua_open(L, &options), "cl");
    set_global(L, clua_push_array(L, simulation->height, "float", 0, NULL), "height");
    set_global(L, clua_push_array(L, simulation->speed, "float", 0, NULL), "speed");
    return L;
}

static int has_changed(Script *script) {
    struct stat now, before = script->loaded;
    if (stat(script->path, &now) != 0) return 0; /* an editor may be replacing it */
    script->loaded = now;
    return now.st_ino != before.st_ino || now.st_size != before.st_size ||
           now.st_mtim.tv_sec != before.st_mtim.tv_sec ||
           now.st_mtim.tv_nsec != before.st_mtim.tv_nsec;
}

/* A version that fails to load leaves the one before it running. */
static void load_script(Script *script) {
    lua_State *L = script->L;
    if (!succeeded(L, luaL_loadfile(L, script->path)) || !succeeded(L, clua_pcall(L, 0, 1, 0)))
        return;
    luaL_unref(L, LUA_REGISTRYINDEX, script->step);
    script->step = luaL_ref(L, LUA_REGISTRYINDEX);
    printf("loaded %s\n", script->path);
}

/* Draws the script's array on top of the stack as one row of characters. */
static void show(lua_State *L) {
    clua_array array;
    if (lua_isnil(L, -1) || !succeeded(L, clua_to_mem(L, -1, &array))) return;
    float values[POINTS];
    if (strcmp(array.type, "float") == 0 && array.bytes == sizeof values) {
        check(clEnqueueReadBuffer(array.queue, array.memory, CL_TRUE, 0, sizeof values, values, 0,
                                  NULL, NULL));
        for (int i = 0; i < POINTS; i++)
            putchar(" .:-=+*#"[values[i] > 0 ? (values[i] < 1 ? (int)(values[i] * 8) : 7) : 0]);
    } else {
        fprintf(stderr, "the script should return %d floats\n", POINTS);
    }
    check(clReleaseMemObject(array.memory));
}

/* A function that fails is left out until the script next changes. */
static void call_script(Script *script, float dt) {
    lua_State *L = script->L;
    if (script->step == LUA_NOREF) return;
    lua_rawgeti(L, LUA_REGISTRYINDEX, script->step);
    lua_pushnumber(L, dt);
    if (succeeded(L, clua_pcall(L, 1, 1, 0))) {
        show(L);
        lua_pop(L, 1);
    } else {
        luaL_unref(L, LUA_REGISTRYINDEX, script->step);
        script->step = LUA_NOREF;
    }
}

int main(int argc, char **argv) {
    struct stat file;
    if (argc < 2 || argc > 3 || stat(argv[1], &file) != 0) {
        fprintf(stderr, "Usage: %s SCRIPT [STEPS], where SCRIPT is a Lua file\n", argv[0]);
        return 2;
    }
    long steps = argc > 2 ? strtol(argv[2], NULL, 10) : -1;
    Simulation simulation = open_simulation();
    Script script = {.L = open_lua(&simulation), .path = argv[1], .step = LUA_NOREF};

    for (long step = 0; step != steps; step++) {
        if (has_changed(&script)) load_script(&script);
        printf("%5ld |", step + 1);
        call_script(&script, simulation.dt);
        check(clEnqueueNDRangeKernel(simulation.queue, simulation.move, 1, NULL, &(size_t){POINTS},
                                     NULL, 0, NULL, NULL));
        puts("|");
        fflush(stdout);
        nanosleep(&(struct timespec){.tv_nsec = 1000000000 / STEPS_PER_SECOND}, NULL);
    }

    lua_close(script.L);
    close_simulation(&simulation);
    return 0;
}
