#include "launch/kernel.h"

#include "base/options.h"
#include "runtime/info.h"
#include "runtime/program.h"

enum { DESCRIPTION = 1, OWNER = 2 };

/* Reads the executable and the name from the first two arguments. */
static Kernel *push_kernel(lua_State *L, int parameter_count) {
    const Program *program = object_check(L, 1, &program_class);
    const char *name = check_string(L, 2, "a kernel's name", NULL);
    context_require_open(L, program->context);
    Kernel *kernel = object_push(L, &kernel_class,
                                 sizeof *kernel + (size_t)parameter_count * sizeof(Parameter), 2);
    kernel->context = context_retain(program->context);
    cl_int status;
    kernel->handle = clCreateKernel(program->handle, name, &status);
    if (status != CL_SUCCESS) fail(L, "cannot create kernel '%s': %s", name, status_name(status));
    return kernel;
}

typedef struct Argument {
    cl_kernel kernel;
    cl_uint position;
} Argument;

static cl_int get_argument_info(void *subject, cl_uint what, size_t size, void *value,
                                size_t *needed) {
    const Argument *argument = subject;
    return clGetKernelArgInfo(argument->kernel, argument->position, what, size, value, needed);
}

/* core.parameters(executable, name): the parameters as the driver reports them. */
static int read_parameters(lua_State *L) {
    Argument argument = {push_kernel(L, 0)->handle, 0};
    cl_uint count;
    check_status(L,
                 clGetKernelInfo(argument.kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL),
                 "query the kernel");
    if (count && get_argument_info(&argument, CL_KERNEL_ARG_TYPE_NAME, 0, NULL, &(size_t){0}) ==
                     CL_KERNEL_ARG_INFO_NOT_AVAILABLE)
        fail(L,
             "the driver does not know the parameters of kernel '%s', so its launches cannot be "
             "checked: build the program with -cl-kernel-arg-info",
             lua_tostring(L, 2));
    lua_createtable(L, (int)count, 0);
    for (; argument.position < count; argument.position++) {
        lua_newtable(L);
        for (const InfoField *field = argument_fields; field->name; field++) {
            info_push(L, field, field->name, get_argument_info, &argument);
            lua_setfield(L, -2, field->name);
        }
        lua_rawseti(L, -2, argument.position + 1);
    }
    object_close(L, -2);
    return 1;
}

/* Anchors the string in the table at `anchors`, where users cannot reach it. */
static const char *keep_string(lua_State *L, int table, const char *key, int anchors) {
    lua_getfield(L, table, key);
    const char *text = check_string(L, -1, key, NULL);
    lua_rawseti(L, anchors, (lua_Integer)lua_rawlen(L, anchors) + 1);
    return text;
}

static void read_parameter(lua_State *L, Parameter *parameter, int anchors) {
    static const char *const kinds[] = {"value", "pointer", "local", "image", "sampler", NULL};
    int table = lua_gettop(L);
    parameter->kind = (ParameterKind)option_choice(L, table, "kind", kinds);
    parameter->writes = option_flag(L, table, "writes");
    parameter->is_constant = option_flag(L, table, "is_constant");
    parameter->is_enum = option_flag(L, table, "is_enum");
    parameter->subject = keep_string(L, table, "subject", anchors);
    if (parameter->kind == PARAMETER_IMAGE) {
        static const char *const accesses[] = {"read_only", "read_write", "write_only", NULL};
        parameter->reads_image = option_choice(L, table, "access", accesses) < 2;
        parameter->image_type = keep_string(L, table, "type_name", anchors);
    }
    if (option_push(L, table, "type")) parameter->type = type_check(L, -1, false);
    lua_settop(L, table - 1);
}

static cl_int get_group_info(void *subject, cl_uint what, size_t size, void *value,
                             size_t *needed) {
    const Kernel *kernel = subject;
    return clGetKernelWorkGroupInfo(kernel->handle, kernel->context->device, what, size, value,
                                    needed);
}

static void query_limit(lua_State *L, Kernel *kernel, cl_uint what, size_t size, void *value) {
    check_status(L, get_group_info(kernel, what, size, value, NULL), "query the kernel");
}

/* core.kernel(executable, name, {name=, signature=, parameters=, private_bytes=}, program) */
static int new_kernel(lua_State *L) {
    enum { GIVEN = 3, PROGRAM, PARAMETERS, SELF, ANCHORS };
    lua_settop(L, PROGRAM);
    lua_getfield(L, GIVEN, "parameters");
    int count = (int)luaL_len(L, PARAMETERS);
    Kernel *kernel = push_kernel(L, count);
    lua_createtable(L, count + 2, 1);
    kernel->name = keep_string(L, GIVEN, "name", ANCHORS);
    kernel->signature = keep_string(L, GIVEN, "signature", ANCHORS);
    for (; kernel->parameter_count < count; kernel->parameter_count++) {
        lua_geti(L, PARAMETERS, kernel->parameter_count + 1);
        read_parameter(L, &kernel->parameters[kernel->parameter_count], ANCHORS);
    }
    lua_pushvalue(L, PARAMETERS);
    lua_setfield(L, ANCHORS, "parameters");
    lua_setiuservalue(L, SELF, DESCRIPTION);
    lua_pushvalue(L, PROGRAM);
    lua_setiuservalue(L, SELF, OWNER);
    /* On NVIDIA a kernel without parameters is built with a hidden one. Elsewhere this just fails.
     */
    if (count == 0) clSetKernelArg(kernel->handle, 0, sizeof(cl_int), &(cl_int){0});
    query_limit(L, kernel, CL_KERNEL_WORK_GROUP_SIZE, sizeof kernel->max_group_size,
                &kernel->max_group_size);
    query_limit(L, kernel, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof kernel->required_group,
                kernel->required_group);
    query_limit(L, kernel, CL_KERNEL_LOCAL_MEM_SIZE, sizeof kernel->local_bytes,
                &kernel->local_bytes);
    if (option_push(L, GIVEN, "private_bytes"))
        kernel->private_bytes = (size_t)max64(0, check_integer(L, -1, "private_bytes"));
    lua_settop(L, SELF);
    return 1;
}

static Kernel *check_kernel(lua_State *L) { return object_check(L, 1, &kernel_class); }

static int kernel_name(lua_State *L) {
    lua_pushstring(L, check_kernel(L)->name);
    return 1;
}

static int kernel_signature(lua_State *L) {
    lua_pushstring(L, check_kernel(L)->signature);
    return 1;
}

static int kernel_parameters(lua_State *L) {
    lua_getiuservalue(L, 1, DESCRIPTION);
    lua_getfield(L, -1, "parameters");
    return 1;
}

static int kernel_program(lua_State *L) {
    lua_getiuservalue(L, 1, OWNER);
    return 1;
}

static int kernel_context(lua_State *L) {
    context_push(L, check_kernel(L)->context);
    return 1;
}

INFO_GETTER(get_kernel_info, clGetKernelInfo)

static int kernel_info(lua_State *L) {
    Kernel *kernel = check_kernel(L);
    return info_push_key(L, group_fields, get_group_info, kernel) ||
           info_push_key(L, kernel_fields, get_kernel_info, kernel->handle);
}

/* The program forgets a closed kernel, so that `program.name` gives a working one again. */
static int close_kernel(lua_State *L) {
    const Kernel *kernel = object_test(L, 1, &kernel_class);
    if (!kernel) object_refuse(L, 1, &kernel_class);
    lua_settop(L, 1);
    if (lua_getiuservalue(L, 1, OWNER) == LUA_TTABLE && option_push(L, 2, kernel->name) &&
        lua_rawequal(L, 1, 3)) {
        lua_pushnil(L);
        lua_setfield(L, 2, kernel->name);
    }
    object_close(L, 1);
    return 0;
}

static int describe_kernel(lua_State *L) {
    lua_pushfstring(L, "clua.kernel: %s", check_kernel(L)->signature);
    return 1;
}

static void release_kernel(void *object) {
    const Kernel *kernel = object;
    if (kernel->handle) clReleaseKernel(kernel->handle);
    if (kernel->twin) clReleaseKernel(kernel->twin);
    context_release(kernel->context);
}

const Class kernel_class = {
    .name = "clua.kernel",
    .methods = (const luaL_Reg[]){{"close", close_kernel}, {0}},
    .fields = (const luaL_Reg[]){{"name", kernel_name},
                                 {"signature", kernel_signature},
                                 {"parameters", kernel_parameters},
                                 {"program", kernel_program},
                                 {"context", kernel_context},
                                 {0}},
    .metamethods = (const luaL_Reg[]){{"__close", close_kernel}, {0}},
    .other_field = kernel_info,
    .describe = describe_kernel,
    .release = release_kernel,
};

void kernel_open(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"parameters", read_parameters}, {"kernel", new_kernel}, {0}};
    class_register(L, &kernel_class);
    luaL_setfuncs(L, functions, 0);
}
