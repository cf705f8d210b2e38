/* The calls that take a callback. The driver gets a C function that only posts a notice. */
#include <string.h>

#include <CL/cl_icd.h>

#include "api/call.h"
#include "api/mailbox.h"

static int callback_position(const Call *call) {
    int position = 0;
    while (call->function->parameters[position].role != IN_CALLBACK) position++;
    return position;
}

bool push_callback(lua_State *L, const Call *call) {
    int index = call->index[callback_position(call)];
    if (!lua_isnil(L, index)) lua_pushvalue(L, index);
    return !lua_isnil(L, index);
}

/* The callback and `count` arguments are on the stack; the user's data becomes one more. */
static Notice *finish_notice(lua_State *L, const Call *call, int count) {
    lua_pushvalue(L, call->index[callback_position(call) + 1]);
    return notice_create(L, call->mailbox, count + 1);
}

static bool hand_over(Call *call, void (*trampoline)(void), Word data) {
    int position = callback_position(call);
    call->words[position] = (Word)trampoline;
    call->words[position + 1] = data;
    call_driver(call);
    return call_status(call) == CL_SUCCESS;
}

static void call_with_notice(lua_State *L, Call *call, Notice *notice, void (*trampoline)(void)) {
    if (!hand_over(call, trampoline, (Word)notice)) notice_discard(L, notice);
}

void call_with_callback(lua_State *L, Call *call, int count, void (*trampoline)(void)) {
    call_with_notice(L, call, finish_notice(L, call, count), trampoline);
}

static void CL_CALLBACK on_context_error(const char *text, const void *data, size_t size,
                                         void *ticket) {
    if (!ticket) ticket = (void *)data; /* Oclgrind swaps the two, and gives no size */
    size_t length = text ? strlen(text) : 0;
    if (!data) size = 0;
    Notice *notice = ticket_copy((uintptr_t)ticket, length + size);
    if (!notice) return;
    notice->text_size = length;
    notice->data_size = size;
    if (length) memcpy(notice->bytes, text, length);
    if (size) memcpy(notice->bytes + length, data, size);
    notice_post(notice);
}

static void complete_context_error(lua_State *L, const Notice *notice, int first) {
    lua_pushlstring(L, notice->bytes, notice->text_size);
    lua_pushlstring(L, notice->bytes + notice->text_size, notice->data_size);
    lua_pushinteger(L, (lua_Integer)notice->data_size);
    lua_rotate(L, first, 3);
}

static void CL_CALLBACK on_context_gone(cl_context context, void *ticket) {
    (void)context;
    ticket_retire((uintptr_t)ticket);
}

void create_context_body(lua_State *L, Call *call) {
    if (!push_callback(L, call)) return call_driver(call);
    Notice *notice = finish_notice(L, call, 0);
    notice->complete = complete_context_error;
    uintptr_t ticket = notice_stand(notice);
    if (!hand_over(call, (void (*)(void))on_context_error, ticket)) return ticket_retire(ticket);
    cl_context context = call_result(call);
    if (platform_has(context, offsetof(cl_icd_dispatch, clSetContextDestructorCallback)))
        (*(const cl_icd_dispatch **)context)
            ->clSetContextDestructorCallback(context, on_context_gone,
                                             call_pointer(call, callback_position(call) + 1));
}

/* OpenCL lets a build with a callback block. Doing so always means that the callback runs once if
 * there was a build and never otherwise, which drivers disagree on. */
void build_body(lua_State *L, Call *call) {
    call_driver(call);
    cl_int status = call_status(call);
    bool links = call->status_at;
    if (links) handle_push_created(L, PROGRAM, call_result(call));
    bool has_run = status == CL_SUCCESS || status == CL_BUILD_PROGRAM_FAILURE ||
                   status == CL_COMPILE_PROGRAM_FAILURE || status == CL_LINK_PROGRAM_FAILURE;
    if (!has_run || !push_callback(L, call)) return;
    lua_pushvalue(L, links ? -2 : call->index[0]);
    notice_post(finish_notice(L, call, 1));
}

static void CL_CALLBACK on_destroyed(void *object, void *notice) {
    (void)object;
    notice_post(notice);
}

void destructor_body(lua_State *L, Call *call) {
    push_callback(L, call);
    handle_push_ghost(L, call->values[0].handle);
    call_with_callback(L, call, 1, (void (*)(void))on_destroyed);
}

static void CL_CALLBACK on_event(cl_event event, cl_int status, void *notice) {
    (void)event;
    ((Notice *)notice)->status = status;
    notice_post(notice);
}

/* The script's own handle, so that the callback can release it, or else the spare one. */
static void complete_event(lua_State *L, const Notice *notice, int first) {
    if (((const Object *)lua_touserdata(L, first))->open) object_close(L, first + 1);
    else lua_copy(L, first + 1, first);
    lua_pushinteger(L, notice->status);
    lua_replace(L, first + 1);
}

void event_callback_body(lua_State *L, Call *call) {
    push_callback(L, call);
    lua_pushvalue(L, call->index[0]);
    handle_push_borrowed(L, EVENT, call_pointer(call, 0));
    Notice *notice = finish_notice(L, call, 2);
    notice->complete = complete_event;
    call_with_notice(L, call, notice, (void (*)(void))on_event);
}
