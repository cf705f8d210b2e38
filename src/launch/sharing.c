#include "launch/sharing.h"

#include "base/modules.h"
#include "image/image.h"
#include "launch/footprint.h"

/* Where an argument lies. Buffers on the host's memory are all in one space, that of addresses. */
typedef struct Location {
    const void *root; /* the buffer that is part of no other */
    bool is_on_host;
    Footprint bytes;
} Location;

static Location location_in(cl_mem buffer, const Layout *layout, size_t size) {
    Extent extent = memory_extent(buffer);
    void *address = NULL;
    clGetMemObjectInfo(extent.root, CL_MEM_HOST_PTR, sizeof address, &address, NULL);
    return (Location){extent.root, address,
                      footprint_of(layout, size, (intptr_t)address + (int64_t)extent.offset)};
}

static Location location_of_memory(const Array *memory) {
    const Block *block = memory->storage->block;
    if (block && (block_has_other_holders(block) || block->svm))
        return location_in(block->memory, &memory->layout, memory->type->size);
    return (Location){memory->storage, false, footprint_of(&memory->layout, memory->type->size, 0)};
}

/* An image that is not made on a buffer meets nothing. */
static Location location_of_image(const Image *image) {
    cl_mem buffer = NULL;
    size_t pitch = 0, width = image_bytes(image, (size_t[]){image->size[0], 1, 1});
    clGetImageInfo(image->block->memory, CL_IMAGE_BUFFER, sizeof(cl_mem), &buffer, NULL);
    if (!buffer) return (Location){.bytes.is_empty = true};
    clGetImageInfo(image->block->memory, CL_IMAGE_ROW_PITCH, sizeof pitch, &pitch, NULL);
    Layout rows = {2, 0, {(int64_t)image->size[1], (int64_t)width}, {(int64_t)pitch, 1}};
    return location_in(buffer, &rows, 1);
}

static bool locations_meet(const Location *a, const Location *b) {
    return (a->root == b->root || (a->is_on_host && b->is_on_host)) &&
           footprints_meet(&a->bytes, &b->bytes);
}

/* A subject is "kernel 'k', argument 2 (float a): ". */
static _Noreturn void refuse(lua_State *L, const Parameter *parameter, const Parameter *other,
                             const char *reason) {
    const char *argument = strstr(other->subject, ", argument ");
    argument = argument ? argument + 2 : other->subject;
    fail(L, "%sit overlaps %.*s, and the kernel can write to one of them: %s", parameter->subject,
         (int)strlen(argument) - 2, argument, reason);
}

/* Parts of one buffer stay the same memory, also in a checked launch. */
static bool is_one_buffer(const Array *a, const Location *of_a, const Array *b,
                          const Location *of_b) {
    return of_a->root == of_b->root && !a->storage->block->svm && !b->storage->block->svm;
}

void sharing_check_aliases(lua_State *L, int index, const Kernel *kernel,
                           const Parameter *parameter) {
    const Array *memory = lua_touserdata(L, index);
    Location own = location_of_memory(memory);
    int first = index - (int)(parameter - kernel->parameters);
    for (int i = 0; i < kernel->parameter_count; i++) {
        const Parameter *other = &kernel->parameters[i];
        if (!parameter->writes && !other->writes) continue;
        if (other->kind == PARAMETER_IMAGE) {
            const Image *image = object_test(L, first + i, &image_class);
            if (!image || !image->object.open || !block_is_exposed(image->block)) continue;
            Location location = location_of_image(image);
            if (locations_meet(&own, &location))
                refuse(L, parameter, other,
                       "a kernel cannot share memory between an image and a pointer, so pass a "
                       ":copy()");
        } else if (other->kind == PARAMETER_POINTER && own.is_on_host) {
            const Array *alias = memory_test(L, first + i);
            if (!alias || !alias->object.open || alias->storage == memory->storage) continue;
            Location location = location_of_memory(alias);
            if (locations_meet(&own, &location) && !is_one_buffer(memory, &own, alias, &location))
                refuse(L, parameter, other,
                       "they are two buffers on the same memory of the host, so pass views of one, "
                       "or a :copy()");
        }
    }
}

static bool is_nested(lua_State *L, int table) {
    bool nested = lua_rawgeti(L, table, 1) == LUA_TTABLE;
    lua_pop(L, 1);
    return nested;
}

void sharing_check_table(lua_State *L, int index, const Kernel *kernel,
                         const Parameter *parameter) {
    int at = index - (int)(parameter - kernel->parameters);
    for (const Parameter *other = kernel->parameters; other < parameter; other++, at++) {
        if (other->kind != PARAMETER_POINTER || !(parameter->writes || other->writes)) continue;
        if (!lua_istable(L, at) || lua_rawequal(L, at, index)) continue;
        if (!is_nested(L, at) && !is_nested(L, index)) continue;
        lua_pushvalue(L, at);
        lua_pushvalue(L, index);
        module_call(L, "clua.launch.tables", "share_a_row", 2, 1);
        if (lua_toboolean(L, -1))
            refuse(L, parameter, other,
                   "the tables have a row in common but are uploaded apart, so copy that row");
        lua_pop(L, 1);
    }
}

/* core.sharing(a, b), for arrays and buffers: "all" if they are the same bytes in the same order,
 * "some" if they have a byte in common, and otherwise nothing. */
static int sharing(lua_State *L) {
    const Array *a = memory_check(L, 1), *b = memory_check(L, 2);
    Location of_a = location_of_memory(a), of_b = location_of_memory(b);
    if (!locations_meet(&of_a, &of_b)) return 0;
    bool is_same = a->storage == b->storage && footprints_equal(&of_a.bytes, &of_b.bytes);
    lua_pushstring(L, is_same ? "all" : "some");
    return 1;
}

void sharing_open(lua_State *L) {
    lua_pushcfunction(L, sharing);
    lua_setfield(L, -2, "sharing");
}
