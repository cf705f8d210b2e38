/* Memory that the driver hands out and takes back: mappings and shared virtual memory. */
#include "api/call.h"
#include "api/mailbox.h"

void map_body(lua_State *L, Call *call) {
    call_driver(call);
    bool is_image = call->function->parameters[4].role == IN_SIZES;
    pointer_push_mapped(L, call_pointer(call, 1), call_result(call),
                        is_image ? image_mapping_extent(call) : call->words[5]);
}

static bool is_start(const Pointer *pointer) { return pointer->data == pointer->base->data; }

void unmap_body(lua_State *L, Call *call) {
    const Pointer *pointer = call->values[2].pointer;
    if (pointer->base->mapped != call_pointer(call, 1) || !is_start(pointer))
        call_refuse(L, call, 2, "the memory is no mapping of this cl_mem");
    call_driver(call);
    if (call_status(call) == CL_SUCCESS) pointer_revoke(L, call->index[2]);
}

void svm_allocate_body(lua_State *L, Call *call) {
    call_driver(call);
    pointer_push_shared(L, call_pointer(call, 0), call_result(call), call->words[2]);
}

static void require_freeable(lua_State *L, const Call *call, int position, const Pointer *pointer,
                             cl_context context) {
    if (pointer->base->shared_in != context || !is_start(pointer))
        call_refuse(L, call, position,
                    "the memory is not what clSVMAlloc returned for the context");
}

void svm_free_body(lua_State *L, Call *call) {
    if (!call->words[1]) return;
    require_freeable(L, call, 1, call->values[1].pointer, call_pointer(call, 0));
    call_driver(call);
    pointer_revoke(L, call->index[1]);
}

static void CL_CALLBACK on_free(cl_command_queue queue, cl_uint count, void *pointers[],
                                void *notice) {
    (void)queue, (void)count, (void)pointers;
    notice_post(notice);
}

/* As in C, a callback does the freeing itself. */
static void free_by_callback(lua_State *L, Call *call) {
    lua_pushvalue(L, call->index[0]);
    lua_pushvalue(L, call->index[1]);
    push_c_list(L);
    for (size_t i = 0; i < call->words[1]; i++) {
        push_list_entry(L, call->index[2], i);
        lua_rawseti(L, -2, (lua_Integer)i);
    }
    call_with_callback(L, call, 3, (void (*)(void))on_free);
}

void enqueue_svm_free_body(lua_State *L, Call *call) {
    if (push_callback(L, call)) return free_by_callback(L, call);
    cl_context context = NULL;
    clGetCommandQueueInfo(call_pointer(call, 0), CL_QUEUE_CONTEXT, sizeof(cl_context), &context,
                          NULL);
    void *const *addresses = call_pointer(call, 2);
    for (size_t i = 0; i < call->words[1]; i++, lua_pop(L, 1)) {
        push_list_entry(L, call->index[2], i);
        require_freeable(L, call, 2, lua_touserdata(L, -1), context);
        for (size_t earlier = 0; earlier < i; earlier++)
            if (addresses[earlier] == addresses[i])
                call_refuse(L, call, 2, "entries %zu and %zu are the same memory", earlier, i);
    }
    call_driver(call);
    for (size_t i = 0; i < call->words[1] && call_status(call) == CL_SUCCESS; i++, lua_pop(L, 1)) {
        push_list_entry(L, call->index[2], i);
        pointer_revoke(L, -1);
    }
}

void svm_migrate_body(lua_State *L, Call *call) {
    const size_t *sizes = call_pointer(call, 3);
    for (size_t i = 0; sizes && i < call->words[1]; i++, lua_pop(L, 1)) {
        push_list_entry(L, call->index[2], i);
        size_t available = ((const Pointer *)lua_touserdata(L, -1))->size;
        if (sizes[i] > available)
            call_refuse(L, call, 2, "entry %zu has %zu bytes, but its size is given as %zu", i,
                        available, sizes[i]);
    }
    call_driver(call);
}
