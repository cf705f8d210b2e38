#include "runtime/traits.h"

#include <stdlib.h>
#include <string.h>

#include "base/options.h"
#include "runtime/device.h"

/* What no query tells. Each row applies if the platform's name and version, followed by the
 * device's version, contain `mark`. */
static const struct {
    const char *mark;
    bool only_on_cpu;
    int least_version; /* the number after the mark */
    Traits traits;
} drivers[] = {
    {"Portable Computing Language", .traits = {.binaries_are_slow = true,
                                               .links_are_slow = true,
                                               .link_drops_argument_info = true,
                                               .images_on_buffers_crash = true,
                                               .barriers_cancel_barriers = true,
                                               .markers_wait_for_all = true,
                                               .failed_user_events_abort = true}},
    {"Portable Computing Language", .only_on_cpu = true,
     .traits = {.groups_may_wait = true,
                .runs_items_in_turn = true,
                .steers_cache = true,
                .likes_host_pages = true,
                .private_memory_on_stack = true,
                .math_mixes_lanes = true}},
    {"PoCL 3.", .only_on_cpu = true, .traits = {.header_is_slow = true}},
    {"PoCL ", .least_version = 7, .traits = {.miscompiles_fft = true}},
    {"pocl-remote",
     .traits = {.is_remote = true, .takes_no_headers = true, .sub_buffers_crash = true}},
    {"Intel(R) OpenCL", .only_on_cpu = true,
     .traits = {.likes_host_pages = true, .vectorizer_crashes = true}},
    {"NVIDIA CUDA", .traits = {.has_warps = true,
                               .truncates_half_pixels = true,
                               .needs_parameters = true,
                               .groups_may_wait = true,
                               .fills_count_in_32_bits = true,
                               .copies_1d_arrays_by_layer = true}},
    {"rusticl", .only_on_cpu = true, .traits = {.truncates_half_pixels = true}},
    {"Oclgrind", .traits = {.is_simulator = true}},
};

#define QUERY(type, what)                                                                          \
    (device_query(L, device, CL_DEVICE_##what, sizeof(type), &answer), answer.type##_)

static bool has_extension(lua_State *L, cl_device_id device, const char *name) {
    size_t size;
    check_status(L, clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, 0, NULL, &size),
                 "query the device");
    char *extensions = push_scratch(L, size);
    device_query(L, device, CL_DEVICE_EXTENSIONS, size, extensions);
    bool is_listed = strstr(extensions, name) != NULL;
    lua_pop(L, 1);
    return is_listed;
}

static Traits ask_device(lua_State *L, cl_device_id device) {
    union {
        cl_uint cl_uint_;
        cl_ulong cl_ulong_;
        size_t size_t_;
    } answer;
    Traits traits = {.sorts_in_cache = 128 * KIB};
    cl_device_type type = QUERY(cl_ulong, TYPE);
    traits.likes_long_runs = traits.is_cpu =
        (type & CL_DEVICE_TYPE_CPU) && !(type & CL_DEVICE_TYPE_GPU);
    traits.shares_memory = QUERY(cl_uint, HOST_UNIFIED_MEMORY);
    traits.has_double = QUERY(cl_uint, PREFERRED_VECTOR_WIDTH_DOUBLE) > 0;
    traits.has_long_atomics = has_extension(L, device, "cl_khr_int64_base_atomics") &&
                              has_extension(L, device, "cl_khr_int64_extended_atomics");
    traits.has_subnormals = QUERY(cl_ulong, SINGLE_FP_CONFIG) & CL_FP_DENORM;
    traits.divides_exactly =
        QUERY(cl_ulong, SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    traits.has_out_of_order =
        QUERY(cl_ulong, QUEUE_ON_HOST_PROPERTIES) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    traits.compute_units = QUERY(cl_uint, MAX_COMPUTE_UNITS);
    traits.alignment = QUERY(cl_uint, MEM_BASE_ADDR_ALIGN) / 8;
    traits.max_group_size = QUERY(size_t, MAX_WORK_GROUP_SIZE);
    traits.memory_size = QUERY(cl_ulong, GLOBAL_MEM_SIZE);
    traits.max_allocation = QUERY(cl_ulong, MAX_MEM_ALLOC_SIZE);
    traits.local_memory_size = QUERY(cl_ulong, LOCAL_MEM_SIZE);
    traits.cache_size = QUERY(cl_ulong, GLOBAL_MEM_CACHE_SIZE);
    traits.max_constant_size = QUERY(cl_ulong, MAX_CONSTANT_BUFFER_SIZE);
    size_t item_sizes[16] = {1, 1, 1}; /* a device may have more than three dimensions */
    device_query(L, device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof item_sizes, item_sizes);
    memcpy(traits.max_item_sizes, item_sizes, sizeof traits.max_item_sizes);
    return traits;
}

static void add_driver(lua_State *L, cl_device_id device, Traits *traits) {
    enum { LONGEST = 4096 };
    char texts[3][LONGEST] = {"", "", ""};
    cl_platform_id platform;
    device_query(L, device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform);
    check_status(L, clGetPlatformInfo(platform, CL_PLATFORM_NAME, LONGEST, texts[0], NULL),
                 "query the platform");
    check_status(L, clGetPlatformInfo(platform, CL_PLATFORM_VERSION, LONGEST, texts[1], NULL),
                 "query the platform");
    device_query(L, device, CL_DEVICE_VERSION, LONGEST, texts[2]);
    const char *identity = lua_pushfstring(L, "%s\n%s\n%s", texts[0], texts[1], texts[2]);
    for (size_t row = 0; row < COUNT_OF(drivers); row++) {
        const char *mark = strstr(identity, drivers[row].mark);
        if (!mark || (drivers[row].only_on_cpu && !traits->is_cpu)) continue;
        long version = strtol(mark + strlen(drivers[row].mark), NULL, 10);
        if (drivers[row].least_version && version < drivers[row].least_version) continue;
#define X(name) traits->name |= drivers[row].traits.name;
        TRAIT_FLAGS(X)
#undef X
    }
    lua_pop(L, 1);
    if (traits->is_remote) traits->shares_memory = false; /* it repeats its server's answer */
}

/* Pushes CLUA_TRAITS, which reads `name=value,name=value`, as a table. */
static void push_overrides(lua_State *L, const char *list) {
    lua_newtable(L);
    for (; *list; list += *list == ',') {
        size_t length = strcspn(list, ","), name_length = strcspn(list, "=,");
        lua_pushlstring(L, list, name_length);
        const char *value = lua_pushlstring(L, list + min_size(name_length + 1, length),
                                            length - min_size(name_length + 1, length));
        if (!lua_stringtonumber(L, value)) {
            if (strcmp(value, "true") != 0 && strcmp(value, "false") != 0)
                fail(L, "CLUA_TRAITS: %s must be true, false or a number", lua_tostring(L, -2));
            lua_pushboolean(L, strcmp(value, "true") == 0);
        }
        lua_remove(L, -2);
        lua_rawset(L, -3);
        list += length;
    }
}

Traits traits_read(lua_State *L, cl_device_id device) {
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    Traits traits = ask_device(L, device);
    add_driver(L, device, &traits);
    const char *style = getenv("CLUA_KERNEL_STYLE"), *overrides = getenv("CLUA_TRAITS");
    if (style && *style) traits.likes_long_runs = strcmp(style, "cpu") == 0;
    if (overrides) {
        push_overrides(L, overrides);
        traits_override(L, -1, &traits);
        lua_pop(L, 1);
    }
    return traits;
}

Traits traits_of_context(lua_State *L, cl_context context) {
    Traits traits = traits_read(L, devices_of_context(L, context, NULL)[0]);
    lua_pop(L, 1);
    return traits;
}

void traits_push(lua_State *L, const Traits *traits) {
    lua_newtable(L);
#define X(name) set_integer_field(L, #name, (int64_t)traits->name);
    TRAIT_SIZES(X)
#undef X
#define X(name)                                                                                    \
    lua_pushboolean(L, traits->name);                                                              \
    lua_setfield(L, -2, #name);
    TRAIT_FLAGS(X)
#undef X
}

static void override_size(lua_State *L, int table, const char *name, size_t *size) {
    if (!option_push(L, table, name)) return;
    int64_t value = check_integer(L, -1, name);
    if (value < 1) fail(L, "the trait %s must be at least 1", name);
    *size = (size_t)value;
    lua_pop(L, 1);
}

static void override_flag(lua_State *L, int table, const char *name, bool *flag) {
    if (!option_push(L, table, name)) return;
    lua_pop(L, 1);
    *flag = option_flag(L, table, name);
}

void traits_override(lua_State *L, int index, Traits *traits) {
    index = lua_absindex(L, index);
#define X(name) #name,
    options_check(L, index, (const char *const[]){TRAIT_SIZES(X) TRAIT_FLAGS(X) NULL});
#undef X
#define X(name) override_size(L, index, #name, &traits->name);
    TRAIT_SIZES(X)
#undef X
#define X(name) override_flag(L, index, #name, &traits->name);
    TRAIT_FLAGS(X)
#undef X
}
