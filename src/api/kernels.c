/* Kernel arguments, which must still exist when the kernel is launched. */
#include "api/call.h"
#include "base/modules.h"

static void check_expected(lua_State *L, const Call *call, Expected expected, const Object *value) {
    const Handle *handle = value && value->kind == &handle_class ? (const Handle *)value : NULL;
    if (expected == EXPECT_MEM && call->words[3] && (!handle || handle->kind != MEM))
        call_refuse(L, call, 3, "argument %u of the kernel takes a cl_mem",
                    (cl_uint)call->words[1]);
    if (expected == EXPECT_SAMPLER && (!handle || handle->kind != SAMPLER))
        call_refuse(L, call, 3, "argument %u of the kernel takes a cl_sampler",
                    (cl_uint)call->words[1]);
}

/* Serves clSetKernelArg and clSetKernelArgSVMPointer, whose last parameter is the value. */
void set_argument_body(lua_State *L, Call *call) {
    KernelState *kernel = call->values[0].handle->kernel;
    Word position = call->words[1];
    int last = call->count - 1, index = call->index[last];
    bool is_shared = call->function->parameters[last].role == IN_SHARED;
    const Object *value = object_test(L, index, is_shared ? &pointer_class : &handle_class);
    if (position >= kernel->count) return call_set_status(call, CL_INVALID_ARG_INDEX);
    if (!is_shared) check_expected(L, call, kernel->arguments[position].expected, value);
    call_driver(call);
    if (call_status(call) != CL_SUCCESS || kernel->arguments[position].value == value) return;
    kernel->arguments[position].value = value;
    lua_getiuservalue(L, call->index[0], 1);
    lua_pushvalue(L, index);
    lua_rawseti(L, -2, (lua_Integer)position + 1);
    lua_pop(L, 1);
}

void clone_kernel_body(lua_State *L, Call *call) {
    call_driver(call);
    const Handle *source = call->values[0].handle,
                 *clone = handle_push_created(L, KERNEL, call_result(call));
    if (!clone) return;
    lua_getiuservalue(L, call->index[0], 1);
    lua_getiuservalue(L, -2, 1);
    for (cl_uint i = 0; i < clone->kernel->count; i++) {
        clone->kernel->arguments[i] = source->kernel->arguments[i];
        lua_rawgeti(L, -2, i + 1);
        lua_rawseti(L, -2, i + 1);
    }
    lua_pop(L, 2);
}

void launch_body(lua_State *L, Call *call) {
    const KernelState *kernel = call->values[1].handle->kernel;
    for (cl_uint i = 0; i < kernel->count; i++) {
        const Object *value = kernel->arguments[i].value;
        if (!value) continue;
        bool is_handle = value->kind == &handle_class;
        if (is_handle ? !value->open : !pointer_is_live((const Pointer *)value))
            call_refuse(L, call, 1, "its argument %u has been released since it was set", i);
        if (!is_handle || !((const Handle *)value)->crossed) continue;
        lua_getiuservalue(L, call->index[1], 1);
        lua_rawgeti(L, -1, i + 1);
        order_crossed_memory(L, call, -1);
        lua_pop(L, 2);
    }
    call_driver(call);
}

/* A Lua function cannot run on the driver's thread, so clua.api.native runs it on this one. */
void native_body(lua_State *L, Call *call) {
    int event = call->count - 1;
    for (int position = 0; position < event; position++) lua_pushvalue(L, call->index[position]);
    module_call(L, "clua.api.native", "run", event, 1);
    cl_int status = (cl_int)lua_tointeger(L, -1);
    lua_pop(L, 1);
    if (status == CL_SUCCESS)
        status =
            clEnqueueMarkerWithWaitList(call_pointer(call, 0), 0, NULL, call_pointer(call, event));
    call_set_status(call, status);
}
