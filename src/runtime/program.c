#include "runtime/program.h"

#include <string.h>

#include "base/options.h"
#include "runtime/info.h"

Program *program_push(lua_State *L, Context *context) {
    Program *program = object_push(L, &program_class, sizeof *program, 0);
    program->context = context_retain(context);
    return program;
}

static Program *push_from_source(lua_State *L, Context *context, int index) {
    size_t length;
    const char *source = check_string(L, index, "source", &length);
    Program *program = program_push(L, context);
    cl_int status;
    program->handle = clCreateProgramWithSource(context->handle, 1, &source, &length, &status);
    check_status(L, status, "create a program");
    return program;
}

static cl_int get_build_info(void *subject, cl_uint what, size_t size, void *value,
                             size_t *needed) {
    const Program *program = subject;
    return clGetProgramBuildInfo(program->handle, program->context->device, what, size, value,
                                 needed);
}

cl_int program_get_info(void *handle, cl_uint what, size_t size, void *value, size_t *needed) {
    size_t kernels = 1;
    if (what == CL_PROGRAM_KERNEL_NAMES)
        clGetProgramInfo(handle, CL_PROGRAM_NUM_KERNELS, sizeof kernels, &kernels, NULL);
    if (kernels) return clGetProgramInfo(handle, what, size, value, needed);
    if (value && size) *(char *)value = '\0';
    if (needed) *needed = 1;
    return CL_SUCCESS;
}

static bool leaves_log(cl_int status) {
    return status == CL_SUCCESS || status == CL_BUILD_PROGRAM_FAILURE ||
           status == CL_COMPILE_PROGRAM_FAILURE || status == CL_LINK_PROGRAM_FAILURE ||
           status == CL_INVALID_BUILD_OPTIONS || status == CL_INVALID_COMPILER_OPTIONS ||
           status == CL_INVALID_LINKER_OPTIONS;
}

/* With the program on top, returns it (or false), its log and the name of the status. */
static int return_outcome(lua_State *L, Program *program, cl_int status) {
    if (status == CL_SUCCESS) lua_pushvalue(L, -1);
    else lua_pushboolean(L, false);
    if (program->handle && leaves_log(status))
        info_push(L, build_fields, "build_log", get_build_info, program);
    else lua_pushliteral(L, "");
    lua_pushstring(L, status_name(status));
    return 3;
}

/* core.build(context, source, options) */
static int build(lua_State *L) {
    Context *context = context_check(L, 1);
    const char *options = check_string(L, 3, "options", NULL);
    Program *program = push_from_source(L, context, 2);
    context->counters.builds++;
    return return_outcome(
        L, program, clBuildProgram(program->handle, 1, &context->device, options, NULL, NULL));
}

/* The programs listed at `index`, as handles in scratch memory. */
static cl_program *check_programs(lua_State *L, int index, cl_uint *count) {
    *count = (cl_uint)luaL_len(L, index);
    cl_program *handles = push_scratch(L, *count * sizeof(cl_program));
    for (cl_uint i = 0; i < *count; i++) {
        lua_geti(L, index, i + 1);
        handles[i] = ((const Program *)object_check(L, -1, &program_class))->handle;
        lua_pop(L, 1);
    }
    return *count ? handles : NULL;
}

/* core.header(context, source) */
static int header(lua_State *L) {
    push_from_source(L, context_check(L, 1), 2);
    return 1;
}

/* core.compile(context, source, options, headers, header_names) */
static int compile(lua_State *L) {
    Context *context = context_check(L, 1);
    const char *options = check_string(L, 3, "options", NULL);
    cl_uint count;
    const cl_program *headers = check_programs(L, 4, &count);
    const char **names = count ? push_strings(L, 5, &(int){0}) : NULL;
    Program *program = push_from_source(L, context, 2);
    return return_outcome(L, program,
                          clCompileProgram(program->handle, 1, &context->device, options, count,
                                           headers, names, NULL, NULL));
}

/* core.link(context, objects, options) */
static int link_objects(lua_State *L) {
    Context *context = context_check(L, 1);
    const char *options = check_string(L, 3, "options", NULL);
    cl_uint count;
    const cl_program *objects = check_programs(L, 2, &count);
    Program *program = program_push(L, context);
    cl_int status;
    program->handle = clLinkProgram(context->handle, 1, &context->device, options, count, objects,
                                    NULL, NULL, &status);
    context->counters.builds++;
    return return_outcome(L, program, status);
}

/* core.load_binary(context, binary, options) */
static int load_binary(lua_State *L) {
    Context *context = context_check(L, 1);
    size_t size;
    const unsigned char *binary = (const unsigned char *)check_string(L, 2, "a binary", &size);
    const char *options = check_string(L, 3, "options", NULL);
    Program *program = program_push(L, context);
    cl_int status;
    program->handle = clCreateProgramWithBinary(context->handle, 1, &context->device, &size,
                                                &binary, NULL, &status);
    if (status == CL_SUCCESS)
        status = clBuildProgram(program->handle, 1, &context->device, options, NULL, NULL);
    return return_outcome(L, program, status);
}

/* Before OpenCL 2.1 only an extension takes SPIR-V, and the driver lacks the function of the core.
 */
static __typeof__(&clCreateProgramWithIL) find_il_function(cl_device_id device) {
    cl_platform_id platform = NULL;
    char version[1024] = "";
    clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
    clGetPlatformInfo(platform, CL_PLATFORM_VERSION, sizeof version - 1, version, NULL);
    if (strcmp(version, "OpenCL 2.1") >= 0) return clCreateProgramWithIL;
    return clGetExtensionFunctionAddressForPlatform(platform, "clCreateProgramWithILKHR");
}

/* core.load_il(context, il, options) */
static int load_il(lua_State *L) {
    Context *context = context_check(L, 1);
    size_t size;
    const char *il = check_string(L, 2, "SPIR-V", &size);
    const char *options = check_string(L, 3, "options", NULL);
    __typeof__(&clCreateProgramWithIL) create = find_il_function(context->device);
    if (!create) fail(L, "the driver has no function that takes SPIR-V");
    Program *program = program_push(L, context);
    cl_int status;
    program->handle = create(context->handle, il, size, &status);
    if (status == CL_SUCCESS)
        status = clBuildProgram(program->handle, 1, &context->device, options, NULL, NULL);
    context->counters.builds++;
    return return_outcome(L, program, status);
}

static int count_cache_hit(lua_State *L) {
    context_check(L, 1)->counters.cache_hits++;
    return 0;
}

/* A host's context may hold more devices than ours, and the queries have an entry for each. */
static int binary(lua_State *L) {
    const Program *program = object_check(L, 1, &program_class);
    cl_uint count;
    check_status(
        L, program_get_info(program->handle, CL_PROGRAM_NUM_DEVICES, sizeof count, &count, NULL),
        "query the program");
    size_t *sizes = push_scratch(L, count * sizeof *sizes);
    check_status(L,
                 program_get_info(program->handle, CL_PROGRAM_BINARY_SIZES, count * sizeof *sizes,
                                  sizes, NULL),
                 "get the program's binary");
    cl_device_id *devices = push_scratch(L, count * sizeof(cl_device_id));
    check_status(L,
                 program_get_info(program->handle, CL_PROGRAM_DEVICES, count * sizeof(cl_device_id),
                                  devices, NULL),
                 "query the program");
    void **binaries = push_scratch(L, count * sizeof *binaries);
    cl_uint ours = 0;
    for (cl_uint i = 0; i < count; i++) {
        luaL_checkstack(L, LUA_MINSTACK, NULL);
        binaries[i] = push_scratch(L, sizes[i]); /* PoCL does not skip a NULL entry */
        /* A driver may list a sub-device as its parent, so any binary beats none. */
        if (sizes[i] && (!sizes[ours] || devices[i] == program->context->device)) ours = i;
    }
    check_status(L,
                 program_get_info(program->handle, CL_PROGRAM_BINARIES, count * sizeof *binaries,
                                  binaries, NULL),
                 "get the program's binary");
    lua_pushlstring(L, binaries[ours], sizes[ours]);
    return 1;
}

static int is_same_as(lua_State *L) {
    const Program *program = object_check(L, 1, &program_class);
    const Program *other = object_check(L, 2, &program_class);
    lua_pushboolean(L, program->handle == other->handle);
    return 1;
}

static int program_info(lua_State *L) {
    Program *program = object_check(L, 1, &program_class);
    return info_push_key(L, program_fields, program_get_info, program->handle) ||
           info_push_key(L, build_fields, get_build_info, program);
}

static void release_program(void *object) {
    const Program *program = object;
    if (program->handle) clReleaseProgram(program->handle);
    context_release(program->context);
}

const Class program_class = {
    .name = "clua.executable",
    .methods = (const luaL_Reg[]){{"binary", binary}, {"is_same_as", is_same_as}, {0}},
    .other_field = program_info,
    .release = release_program,
};

void program_open(lua_State *L) {
    static const luaL_Reg functions[] = {{"build", build},
                                         {"header", header},
                                         {"compile", compile},
                                         {"link", link_objects},
                                         {"load_binary", load_binary},
                                         {"load_il", load_il},
                                         {"count_cache_hit", count_cache_hit},
                                         {0}};
    class_register(L, &program_class);
    luaL_setfuncs(L, functions, 0);
}
