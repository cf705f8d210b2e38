#pragma once

#include "base/object.h"
#include "runtime/info.h"

typedef struct Device {
    Object object;
    cl_device_id handle;
} Device;

extern const Class device_class;

/* Pushes the device's object, which takes a reference of its own. */
void device_push(lua_State *L, cl_device_id handle);

/* clGetDeviceInfo, which raises a failure. */
void device_query(lua_State *L, cl_device_id handle, cl_device_info what, size_t size, void *value);

/* The list lies in scratch memory that it pushes. `count` may be NULL. */
cl_device_id *devices_of_context(lua_State *L, cl_context context, size_t *count);

cl_context device_create_context(lua_State *L, cl_device_id device, cl_int *status);

void device_open(lua_State *L);
