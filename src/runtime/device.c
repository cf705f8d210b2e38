#include "runtime/device.h"

#include <pthread.h>
#include <string.h>

#include <CL/cl_ext.h>

#include "base/options.h"
#include "os/dynamic.h"
#include "os/fork.h"
#include "os/threads.h"

void device_query(lua_State *L, cl_device_id handle, cl_device_info what, size_t size,
                  void *value) {
    check_status(L, clGetDeviceInfo(handle, what, size, value, NULL), "query the device");
}

cl_device_id *devices_of_context(lua_State *L, cl_context context, size_t *count) {
    size_t size;
    check_status(L, clGetContextInfo(context, CL_CONTEXT_DEVICES, 0, NULL, &size), "list devices");
    cl_device_id *devices = push_scratch(L, size);
    check_status(L, clGetContextInfo(context, CL_CONTEXT_DEVICES, size, devices, NULL),
                 "list devices");
    if (count) *count = size / sizeof(cl_device_id);
    return devices;
}

void device_push(lua_State *L, cl_device_id handle) {
    if (object_push_known(L, handle)) return;
    Device *device = object_push(L, &device_class, sizeof *device, 0);
    check_status(L, clRetainDevice(handle), "retain the device");
    device->handle = handle;
    object_remember(L, handle);
}

/* PoCL starts up in the first calls, and shows other threads half-made devices meanwhile. */
static pthread_mutex_t start_up = PTHREAD_MUTEX_INITIALIZER;

/* The threads that a CPU's driver starts now keep the private memory of whole groups on their
 * stacks, so they get large ones. Returns the usual size, for end_start_up. */
static size_t begin_start_up(lua_State *L) {
    fork_require_drivers(L);
    fork_watch();
    pthread_mutex_lock(&start_up);
    size_t large = threads_affordable_stack(1024 * MIB), usual = threads_set_stack_size(large);
    if (usual > large) threads_set_stack_size(usual);
    return usual;
}

static void end_start_up(size_t usual_stack) {
    threads_set_stack_size(usual_stack);
    pthread_mutex_unlock(&start_up);
}

static cl_int count_platforms(lua_State *L, cl_uint *count) {
    size_t usual_stack = begin_start_up(L);
    cl_int status = clGetPlatformIDs(0, NULL, count);
    end_start_up(usual_stack);
    return status;
}

static cl_int count_devices(lua_State *L, cl_platform_id platform, cl_uint *count) {
    size_t usual_stack = begin_start_up(L);
    cl_int status = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, NULL, count);
    end_start_up(usual_stack);
    return status;
}

cl_context device_create_context(lua_State *L, cl_device_id device, cl_int *status) {
    cl_platform_id platform;
    device_query(L, device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform);
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
    return clCreateContext(properties, 1, &device, NULL, NULL, status);
}

static void append_devices(lua_State *L, cl_platform_id platform, int list) {
    cl_uint count = 0;
    /* A driver without its hardware answers with all sorts of errors, and must not hide others. */
    if (count_devices(L, platform, &count) != CL_SUCCESS || !count) return;
    cl_device_id *handles = push_scratch(L, count * sizeof(cl_device_id));
    check_status(L, clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, handles, NULL),
                 "list devices");
    for (cl_uint i = 0; i < count; i++) {
        device_push(L, handles[i]);
        lua_rawseti(L, list, (lua_Integer)lua_rawlen(L, list) + 1);
    }
    lua_pop(L, 1);
}

static int list_devices(lua_State *L) {
    lua_newtable(L);
    int list = lua_gettop(L);
    cl_uint count = 0;
    cl_int status = count_platforms(L, &count);
    if (status == CL_PLATFORM_NOT_FOUND_KHR || (status == CL_SUCCESS && !count)) return 1;
    check_status(L, status, "list platforms");
    cl_platform_id *platforms = push_scratch(L, count * sizeof(cl_platform_id));
    check_status(L, clGetPlatformIDs(count, platforms, NULL), "list platforms");
    for (cl_uint i = 0; i < count; i++) append_devices(L, platforms[i], list);
    lua_settop(L, list);
    return 1;
}

static cl_device_id check_device(lua_State *L) {
    return ((const Device *)object_check(L, 1, &device_class))->handle;
}

/* core.driver_file(device). Each handle starts with the address of its driver's functions. */
static int driver_file(lua_State *L) {
    lua_pushstring(L, dynamic_file_of(*(const void *const *)check_device(L)));
    return 1;
}

static const char *type_name(lua_State *L, cl_device_id handle) {
    cl_device_type type;
    device_query(L, handle, CL_DEVICE_TYPE, sizeof type, &type);
    if (type & CL_DEVICE_TYPE_GPU) return "gpu";
    if (type & CL_DEVICE_TYPE_CPU) return "cpu";
    return type & CL_DEVICE_TYPE_ACCELERATOR ? "accelerator" : "custom";
}

static int device_type(lua_State *L) {
    lua_pushstring(L, type_name(L, check_device(L)));
    return 1;
}

static int device_parent(lua_State *L) {
    cl_device_id parent = NULL;
    device_query(L, check_device(L), CL_DEVICE_PARENT_DEVICE, sizeof(cl_device_id), &parent);
    if (!parent) return 0;
    device_push(L, parent);
    return 1;
}

INFO_GETTER(get_device_info, clGetDeviceInfo)

static cl_int get_platform_info(void *device, cl_uint what, size_t size, void *value,
                                size_t *needed) {
    cl_platform_id platform;
    cl_int status =
        clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
    return status == CL_SUCCESS ? clGetPlatformInfo(platform, what, size, value, needed) : status;
}

static int device_info(lua_State *L) {
    cl_device_id handle = check_device(L);
    return info_push_key(L, device_fields, get_device_info, handle) ||
           info_push_key(L, platform_fields, get_platform_info, handle);
}

static cl_device_partition_property check_units(lua_State *L, int index, int64_t available) {
    int64_t units = check_integer(L, index, "a count of compute units");
    if (units < 1 || units > available)
        fail(L, "cannot take %lld compute units: %lld are left on the device", (long long)units,
             (long long)available);
    return units;
}

/* The options at index 2 as OpenCL's list, in scratch memory. */
static const cl_device_partition_property *check_partition(lua_State *L, cl_uint units) {
    static const char *const domains[] = {"numa",     "l4_cache",           "l3_cache", "l2_cache",
                                          "l1_cache", "next_partitionable", NULL};
    size_t size = (units + 3) * sizeof(cl_device_partition_property);
    cl_device_partition_property *list = memset(push_scratch(L, size), 0, size);
    int ways = 0;
    if (option_push(L, 2, "equally") && ++ways) {
        list[0] = CL_DEVICE_PARTITION_EQUALLY;
        list[1] = check_units(L, -1, units);
    }
    if (option_push(L, 2, "affinity") && ++ways) {
        list[0] = CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN;
        list[1] = CL_DEVICE_AFFINITY_DOMAIN_NUMA << option_choice(L, 2, "affinity", domains);
    }
    if (option_push(L, 2, "counts") && ++ways) {
        if (!lua_istable(L, -1) || !lua_rawlen(L, -1)) fail_expected(L, -1, "a list of counts");
        list[0] = CL_DEVICE_PARTITION_BY_COUNTS;
        for (int i = 1; lua_rawgeti(L, -1, i) != LUA_TNIL; i++, lua_pop(L, 1)) {
            list[i] = check_units(L, -1, units);
            units -= (cl_uint)list[i];
        }
    }
    if (ways != 1) fail(L, "partition takes one of the options equally, counts and affinity");
    return list;
}

static int partition(lua_State *L) {
    cl_device_id handle = check_device(L);
    lua_settop(L, 2);
    cl_uint units, most, count = 0;
    device_query(L, handle, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units);
    device_query(L, handle, CL_DEVICE_PARTITION_MAX_SUB_DEVICES, sizeof most, &most);
    const cl_device_partition_property *list = check_partition(L, units);
    cl_int status = most > 1 ? clCreateSubDevices(handle, list, 0, NULL, &count) : CL_INVALID_VALUE;
    if (status == CL_INVALID_VALUE)
        fail(L, "%s cannot be partitioned that way: see its partition_properties",
             luaL_tolstring(L, 1, NULL));
    check_status(L, status, "partition the device");
    cl_device_id *parts = push_scratch(L, count * sizeof(cl_device_id));
    check_status(L, clCreateSubDevices(handle, list, count, parts, NULL), "partition the device");
    lua_createtable(L, (int)count, 0);
    for (cl_uint i = 0; i < count; i++) {
        device_push(L, parts[i]);
        clReleaseDevice(parts[i]);
        lua_rawseti(L, -2, i + 1);
    }
    return 1;
}

static int describe_device(lua_State *L) {
    cl_device_id handle = check_device(L);
    info_push(L, device_fields, "name", get_device_info, handle);
    info_push(L, platform_fields, "platform", get_platform_info, handle);
    lua_pushfstring(L, "%s (%s, %s)", lua_tostring(L, -2), type_name(L, handle),
                    lua_tostring(L, -1));
    return 1;
}

static void release_device(void *object) {
    const Device *device = object;
    if (device->handle) clReleaseDevice(device->handle);
}

const Class device_class = {
    .name = "clua.device",
    .methods = (const luaL_Reg[]){{"partition", partition}, {0}},
    .fields = (const luaL_Reg[]){{"type", device_type}, {"parent_device", device_parent}, {0}},
    .other_field = device_info,
    .describe = describe_device,
    .release = release_device,
};

void device_open(lua_State *L) {
    class_register(L, &device_class);
    lua_pushcfunction(L, list_devices);
    lua_setfield(L, -2, "devices");
    lua_pushcfunction(L, driver_file);
    lua_setfield(L, -2, "driver_file");
}
