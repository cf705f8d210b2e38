#include "image/format.h"

const ImageKind image_kinds[] = {
    {"1d", CL_MEM_OBJECT_IMAGE1D, 1, false},
    {"1d_buffer", CL_MEM_OBJECT_IMAGE1D_BUFFER, 1, false},
    {"1d_array", CL_MEM_OBJECT_IMAGE1D_ARRAY, 2, true},
    {"2d", CL_MEM_OBJECT_IMAGE2D, 2, false},
    {"2d_array", CL_MEM_OBJECT_IMAGE2D_ARRAY, 3, true},
    {"3d", CL_MEM_OBJECT_IMAGE3D, 3, false},
    {0},
};

const ChannelOrder channel_orders[] = {
    {"r", CL_R, "r", false},
    {"a", CL_A, "a", false},
    {"depth", CL_DEPTH, "r", false},
    {"intensity", CL_INTENSITY, "r", false},
    {"luminance", CL_LUMINANCE, "r", false},
    {"rg", CL_RG, "rg", false},
    {"ra", CL_RA, "ra", false},
    {"rx", CL_Rx, "rx", false},
    {"rgb", CL_RGB, "rgb", false},
    {"rgx", CL_RGx, "rgx", false},
    {"srgb", CL_sRGB, "rgb", true},
    {"rgba", CL_RGBA, "rgba", false},
    {"bgra", CL_BGRA, "bgra", false},
    {"argb", CL_ARGB, "argb", false},
    {"abgr", CL_ABGR, "abgr", false},
    {"rgbx", CL_RGBx, "rgbx", false},
    {"srgba", CL_sRGBA, "rgba", true},
    {"sbgra", CL_sBGRA, "bgra", true},
    {"srgbx", CL_sRGBx, "rgbx", true},
    {0},
};

const ChannelType channel_types[] = {
    {"float", CL_FLOAT, TYPE_FLOAT, TYPE_FLOAT, {0}},
    {"half_float", CL_HALF_FLOAT, TYPE_HALF, TYPE_FLOAT, {0}},
    {"unorm_int8", CL_UNORM_INT8, TYPE_UCHAR, TYPE_FLOAT, {0}},
    {"unorm_int16", CL_UNORM_INT16, TYPE_USHORT, TYPE_FLOAT, {0}},
    {"snorm_int8", CL_SNORM_INT8, TYPE_CHAR, TYPE_FLOAT, {0}},
    {"snorm_int16", CL_SNORM_INT16, TYPE_SHORT, TYPE_FLOAT, {0}},
    {"unsigned_int8", CL_UNSIGNED_INT8, TYPE_UCHAR, TYPE_UINT, {0}},
    {"unsigned_int16", CL_UNSIGNED_INT16, TYPE_USHORT, TYPE_UINT, {0}},
    {"unsigned_int32", CL_UNSIGNED_INT32, TYPE_UINT, TYPE_UINT, {0}},
    {"signed_int8", CL_SIGNED_INT8, TYPE_CHAR, TYPE_INT, {0}},
    {"signed_int16", CL_SIGNED_INT16, TYPE_SHORT, TYPE_INT, {0}},
    {"signed_int32", CL_SIGNED_INT32, TYPE_INT, TYPE_INT, {0}},
    {"unorm_short_565", CL_UNORM_SHORT_565, TYPE_USHORT, TYPE_FLOAT, {5, 6, 5}},
    {"unorm_short_555", CL_UNORM_SHORT_555, TYPE_USHORT, TYPE_FLOAT, {5, 5, 5}},
    {"unorm_int_101010", CL_UNORM_INT_101010, TYPE_UINT, TYPE_FLOAT, {10, 10, 10}},
    {"unorm_int_101010_2", CL_UNORM_INT_101010_2, TYPE_UINT, TYPE_FLOAT, {10, 10, 10, 2}},
    {0},
};

const ImageKind *image_kind_of(cl_mem_object_type value) {
    for (const ImageKind *kind = image_kinds; kind->name; kind++)
        if (kind->value == value) return kind;
    return NULL;
}

const ChannelOrder *channel_order_of(const cl_image_format *format) {
    for (const ChannelOrder *order = channel_orders; order->name; order++)
        if (order->value == format->image_channel_order) return order;
    return NULL;
}

const ChannelType *channel_type_of(const cl_image_format *format) {
    for (const ChannelType *type = channel_types; type->name; type++)
        if (type->value == format->image_channel_data_type) return type;
    return NULL;
}

size_t pixel_size(const cl_image_format *format) {
    const ChannelOrder *order = channel_order_of(format);
    const ChannelType *type = channel_type_of(format);
    return order && type ? (size_t)values_per_pixel(order, type) * basic_types[type->stored].size
                         : sizeof(cl_float4);
}
