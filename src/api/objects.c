/* The calls that make and release objects, where more than the driver has to know. */
#include <string.h>

#include "api/call.h"
#include "api/on_buffer.h"
#include "runtime/traits.h"

void retain_body(lua_State *L, Call *call) {
    (void)L;
    call_driver(call);
    call->values[0].handle->owned += call_status(call) == CL_SUCCESS;
}

static bool is_root_device(const Handle *handle) {
    cl_device_id parent = NULL;
    if (handle->kind != DEVICE) return false;
    clGetDeviceInfo(handle->pointer, CL_DEVICE_PARENT_DEVICE, sizeof(cl_device_id), &parent, NULL);
    return !parent;
}

void release_body(lua_State *L, Call *call) {
    Handle *handle = call->values[0].handle;
    if (!handle->owned && !is_root_device(handle))
        call_refuse(L, call, 0, "the script holds no reference to this %s: retain it first",
                    handle_type_names[handle->kind]);
    if (handle->owned == 1 && !handle->borrowed) return object_close(L, call->index[0]);
    call_driver(call);
    if (handle->owned) handle->owned--;
}

void finish_body(lua_State *L, Call *call) {
    (void)L;
    call_driver(call);
    if (call_status(call) == CL_SUCCESS) queue_release_memory(call->queue);
}

static bool device_mentions(cl_context context, cl_device_info query, const char *word) {
    cl_device_id devices[64];
    char text[16 * KIB] = "";
    if (clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof devices, devices, NULL) == CL_SUCCESS)
        clGetDeviceInfo(devices[0], query, sizeof text - 1, text, NULL);
    return strstr(text, word);
}

/* PoCL ends the process where it should refuse these. */
static bool asks_for_missing_levels(const Call *call, int position) {
    if (call->function->parameters[position].role != IN_DESCRIPTOR) return false;
    const cl_image_desc *image = call_pointer(call, position);
    return image->num_samples ||
           (image->num_mip_levels &&
            !device_mentions(call_pointer(call, 0), CL_DEVICE_EXTENSIONS, "cl_khr_mipmap_image"));
}

/* PoCL ends the process when it is asked for a queue on the device. */
void create_queue_body(lua_State *L, Call *call) {
    (void)L;
    cl_uint device_queues = 0;
    clGetDeviceInfo(call_pointer(call, 1), CL_DEVICE_MAX_ON_DEVICE_QUEUES, sizeof device_queues,
                    &device_queues, NULL);
    for (const Word *entry = call_pointer(call, 2); entry && *entry; entry += 2)
        if (entry[0] == CL_QUEUE_PROPERTIES && (entry[1] & CL_QUEUE_ON_DEVICE) && !device_queues)
            return call_set_status(call, CL_INVALID_QUEUE_PROPERTIES);
    call_driver(call);
}

/* The barrier of OpenCL 1.2 means the same, and PoCL ends the process on the old call. */
void wait_for_events_body(lua_State *L, Call *call) {
    (void)L;
    cl_uint count = (cl_uint)call->words[1];
    call_set_status(call, count ? clEnqueueBarrierWithWaitList(call_pointer(call, 0), count,
                                                               call_pointer(call, 2), NULL)
                                : CL_INVALID_VALUE);
}

/* PoCL frees the commands that fail, and then aborts on their locks. */
void set_user_event_body(lua_State *L, Call *call) {
    const Handle *event = call->values[0].handle;
    cl_context context = NULL;
    if ((cl_int)call->words[1] < 0 && event->user && user_event_is_awaited(event->user) &&
        event_is_pending(event->pointer))
        clGetEventInfo(event->pointer, CL_EVENT_CONTEXT, sizeof(cl_context), &context, NULL);
    if (context && traits_of_context(L, context).failed_user_events_abort)
        call_refuse(L, call, 1, "PoCL cannot fail a user event that commands wait for");
    call_set_status(call, user_event_set(event->pointer, (cl_int)call->words[1]));
}

/* PoCL asserts what OpenCL has it refuse. */
void specialize_body(lua_State *L, Call *call) {
    (void)L;
    size_t il_size = 0;
    clGetProgramInfo(call_pointer(call, 0), CL_PROGRAM_IL, 0, NULL, &il_size);
    if (!il_size) call_set_status(call, CL_INVALID_PROGRAM);
    else if (!call->words[2]) call_set_status(call, CL_INVALID_VALUE);
    else call_driver(call);
}

static bool images_on_buffers_crash(lua_State *L, const Call *call) {
    cl_device_id device;
    cl_int status = clGetCommandQueueInfo(call_pointer(call, 0), CL_QUEUE_DEVICE,
                                          sizeof(cl_device_id), &device, NULL);
    return status == CL_SUCCESS && traits_read(L, device).images_on_buffers_crash;
}

void image_to_buffer_body(lua_State *L, Call *call) {
    if (images_on_buffers_crash(L, call)) call->address = copy_image_to_buffer;
    call_driver(call);
}

void fill_image_body(lua_State *L, Call *call) {
    if (images_on_buffers_crash(L, call)) call->address = fill_image;
    call_driver(call);
}

void user_event_body(lua_State *L, Call *call) {
    call_driver(call);
    Handle *event = handle_push_created(L, EVENT, call_result(call));
    if (event) event->user = user_event_track(L, call_pointer(call, 0), event->pointer);
}

/* Every such function has the flags at 1 or 2, and ends with host_ptr and errcode_ret. */
void create_memory_body(lua_State *L, Call *call) {
    int host = call->count - 2, flags = call->function->parameters[1].role == IN_BITS ? 1 : 2;
    const Pointer *pointer = call->values[host].pointer;
    bool keeps_host = call->words[host] && (call->words[flags] & CL_MEM_USE_HOST_PTR);
    if (keeps_host && (!pointer || pointer->base->mapped))
        call_refuse(L, call, host,
                    "CL_MEM_USE_HOST_PTR needs memory from cl.api.memory or clSVMAlloc");
    if (asks_for_missing_levels(call, host - 1))
        return call_set_status(call, CL_INVALID_IMAGE_DESCRIPTOR);
    call_driver(call);
    if (keeps_host && call->result && pointer->base->host)
        host_memory_keep_for_buffer(pointer->base->host, call_result(call));
}

/* Sources and binaries come with a list of lengths, which must not reach past the strings. */
void source_body(lua_State *L, Call *call) {
    bool is_source = call->function->parameters[2].role == IN_STRINGS;
    int strings = is_source ? 2 : 4;
    const size_t *lengths = call_pointer(call, 3);
    for (size_t i = 0; lengths && i < call->words[1]; i++, lua_pop(L, 1)) {
        push_list_entry(L, call->index[strings], i);
        if (lengths[i] > lua_rawlen(L, -1))
            call_refuse(L, call, strings, "entry %zu has %zu bytes, but its length is given as %zu",
                        i, (size_t)lua_rawlen(L, -1), lengths[i]);
    }
    call_driver(call);
}
