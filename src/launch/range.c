#include "launch/range.h"

#include <string.h>

#include "base/options.h"
#include "graph/array.h"
#include "launch/private_memory.h"
#include "runtime/event.h"

static const char *const range_options[] = {"group", "offset", "queue", "wait", "svm", NULL};

static size_t check_extent(lua_State *L, int index, const Kernel *kernel, const char *what,
                           lua_Integer least) {
    int whole = 0;
    lua_Integer value = lua_type(L, index) == LUA_TNUMBER ? lua_tointegerx(L, index, &whole) : 0;
    if (!whole || value < least || value > (lua_Integer)1 << 48)
        fail(L, "kernel '%s': %s must be a whole number from %lld to 2^48, got %s", kernel->name,
             what, least, describe_value(L, index));
    return (size_t)value;
}

/* Reads a number, or a list of `count`. */
static void read_extents(lua_State *L, int index, const Kernel *kernel, const char *what,
                         lua_Integer least, size_t count, size_t *extents) {
    bool is_list = lua_istable(L, index);
    size_t given = is_list ? lua_rawlen(L, index) : 1;
    if (given != count)
        fail(L, "kernel '%s': the range has %zu dimensions, but %s has %zu", kernel->name, count,
             what, given);
    for (size_t i = 0; i < count; i++) {
        if (is_list) lua_rawgeti(L, index, (lua_Integer)i + 1);
        else lua_pushvalue(L, index);
        extents[i] = check_extent(L, -1, kernel, what, least);
        lua_pop(L, 1);
    }
}

static void read_option(lua_State *L, const Kernel *kernel, Range *range) {
    int value = lua_gettop(L);
    const char *key = lua_type(L, -2) == LUA_TSTRING ? lua_tostring(L, -2) : "";
    if (strcmp(key, "group") == 0) {
        list_check(L, value, "option group");
        read_extents(L, value, kernel, "the group", 1, range->grid.dimensions, range->grid.group);
        range->grid.has_group = true;
    } else if (strcmp(key, "offset") == 0) {
        list_check(L, value, "option offset");
        range->grid.has_offset = !lua_istable(L, value) || lua_rawlen(L, value) > 0;
        if (range->grid.has_offset)
            read_extents(L, value, kernel, "the offset", 0, range->grid.dimensions,
                         range->grid.offset);
    } else if (strcmp(key, "queue") == 0) {
        range->queue = queue_check(L, value);
        if (range->queue->context != kernel->context)
            fail(L, "kernel '%s': the queue belongs to another context", kernel->name);
    } else if (strcmp(key, "wait") == 0) {
        list_check(L, value, "option wait");
        range->wait = events_check(L, value, kernel->context);
        lua_insert(L, -3); /* below the key and the value, which the loop pops */
    } else if (strcmp(key, "svm") == 0) {
        list_check(L, value, "option svm");
        range->reaches_svm = true;
    } else {
        options_refuse_key(L, -2, range_options);
    }
}

static void read_table(lua_State *L, int index, const Kernel *kernel, Range *range) {
    size_t dimensions = lua_rawlen(L, index);
    if (dimensions < 1 || dimensions > 3)
        fail(L, "kernel '%s': the range comes first, and has 1 to 3 sizes; got a list of %zu",
             kernel->name, dimensions);
    range->grid.dimensions = (cl_uint)dimensions;
    read_extents(L, index, kernel, "the range", 0, dimensions, range->grid.global);
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1))
        if (!lua_isinteger(L, -2) || (size_t)lua_tointeger(L, -2) - 1 >= dimensions)
            read_option(L, kernel, range);
    if ((double)range->grid.global[0] * (double)range->grid.global[1] *
            (double)range->grid.global[2] >
        0x1p48)
        fail(L, "kernel '%s': a range has at most 2^48 items", kernel->name);
}

static void apply_required_group(lua_State *L, const Kernel *kernel, Range *range) {
    const size_t *required = kernel->required_group;
    bool differs =
        range->grid.has_group && memcmp(range->grid.group, required, sizeof range->grid.group) != 0;
    for (cl_uint i = range->grid.dimensions; i < 3; i++) differs |= required[i] != 1;
    if (differs)
        fail(L, "kernel '%s' requires the group {%zu, %zu, %zu}", kernel->name, required[0],
             required[1], required[2]);
    memcpy(range->grid.group, required, sizeof range->grid.group);
    range->grid.has_group = true;
}

static void check_group(lua_State *L, const Kernel *kernel, const Range *range) {
    size_t items = 1;
    for (cl_uint i = 0; i < range->grid.dimensions; i++) {
        size_t limit = kernel->context->traits.max_item_sizes[i];
        if (range->grid.group[i] > limit)
            fail(L, "kernel '%s': group size %zu in dimension %u is over the device's limit of %zu",
                 kernel->name, range->grid.group[i], i + 1, limit);
        if (range->grid.global[i] % range->grid.group[i] != 0)
            fail(L,
                 "kernel '%s': global size %zu is not a multiple of group size %zu in dimension %u",
                 kernel->name, range->grid.global[i], range->grid.group[i], i + 1);
        items *= range->grid.group[i];
    }
    if (items > kernel->max_group_size)
        fail(L, "kernel '%s': a group of %zu items is over its limit of %zu", kernel->name, items,
             kernel->max_group_size);
}

/* Readies the shared virtual memory that the kernel reaches through stored addresses. */
static void declare_svm(lua_State *L, int index, const Kernel *kernel, Range *range) {
    option_push(L, index, "svm");
    int list = lua_gettop(L);
    if (!lua_istable(L, list)) fail_expected(L, list, "a list of arrays from cl.svm");
    size_t count = lua_rawlen(L, list);
    void **addresses = push_scratch(L, count * sizeof(void *));
    Use *uses = push_scratch(L, count * sizeof *uses);
    range->svm = uses;
    range->svm_count = count;
    for (size_t i = 0; i < count; i++, lua_pop(L, 1)) {
        lua_rawgeti(L, list, (lua_Integer)i + 1);
        const Array *array = memory_check(L, -1);
        Block *block = storage_write(L, array->storage);
        if (!block->svm || block->context != kernel->context)
            fail(L, "kernel '%s': entry %zu of svm is no array from this context's cl.svm",
                 kernel->name, i + 1);
        uses[i] = (Use){block, true};
        addresses[i] = block->svm;
    }
    if (count)
        check_status(L,
                     clSetKernelExecInfo(kernel->handle, CL_KERNEL_EXEC_INFO_SVM_PTRS,
                                         count * sizeof(void *), addresses),
                     "declare shared virtual memory");
}

void range_check(lua_State *L, int index, Kernel *kernel, Range *range) {
    *range = (Range){{1, .global = {1, 1, 1}, .group = {1, 1, 1}}, .queue = kernel->context->queue};
    if (lua_istable(L, index)) read_table(L, index, kernel, range);
    else range->grid.global[0] = check_extent(L, index, kernel, "the range, which comes first,", 0);
    range->is_empty = !range->grid.global[0] || !range->grid.global[1] || !range->grid.global[2];
    if (kernel->required_group[0]) apply_required_group(L, kernel, range);
    if (range->grid.has_group) check_group(L, kernel, range);
    if (kernel->private_bytes && !range->is_empty) private_memory_fit(L, kernel, &range->grid);
    if (range->reaches_svm) declare_svm(L, index, kernel, range);
    /* The driver would keep the last list, whose memory may be gone. Not all take an empty one. */
    if (kernel->has_svm_list && !range->svm_count)
        clSetKernelExecInfo(kernel->handle, CL_KERNEL_EXEC_INFO_SVM_PTRS, 0, &(void *){NULL});
    kernel->has_svm_list = range->svm_count;
}
