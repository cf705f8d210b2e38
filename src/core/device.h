#pragma once

#include "core/info.h"
#include "core/object.h"

typedef struct Device {
    Object object;
    cl_device_id handle;
} Device;

/* The facts about a device that the C code acts on. */
typedef struct DeviceTraits {
    bool is_cpu;
    bool shares_memory; /* with the host, so mapping copies nothing */
    bool is_remote;
    bool has_double;
    cl_uint compute_units;
    size_t alignment; /* of buffers and sub-buffers, in bytes */
    size_t max_group_size;
    size_t max_item_sizes[3];
    cl_ulong memory_size, max_allocation, local_memory_size, cache_size, max_constant_size;
} DeviceTraits;

extern const Class device_class;

/* Pushes the device's object, which takes a reference of its own. */
void device_push(lua_State *L, cl_device_id handle);

void device_read_traits(lua_State *L, cl_device_id handle, DeviceTraits *traits);

void device_open(lua_State *L);
