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

cl_context device_create_context(lua_State *L, cl_device_id device, cl_int *status);

void device_open(lua_State *L);
