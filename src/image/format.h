/* OpenCL's kinds of image, channel orders and channel types, under clua's names. */
#pragma once

#include <string.h>

#include "base/types.h"

typedef struct ImageKind {
    const char *name;
    cl_mem_object_type value;
    int dimensions; /* layers count as one */
    bool has_layers;
} ImageKind;

typedef struct ChannelOrder {
    const char *name;
    cl_channel_order value;
    const char *channels; /* as they lie in memory: r, g, b, a, and x for padding */
    bool is_srgb;
} ChannelOrder;

typedef struct ChannelType {
    const char *name;
    cl_channel_type value;
    TypeId stored; /* as an array shows it */
    TypeId colour; /* as a kernel sees it */
    /* Where one stored value holds all channels: the bits of each, from red down to the lowest. */
    int packed_bits[4];
} ChannelType;

/* Each ends with a null name. */
extern const ImageKind image_kinds[];
extern const ChannelOrder channel_orders[];
extern const ChannelType channel_types[];

/* NULL for what OpenCL 3.0 does not define. */
const ImageKind *image_kind_of(cl_mem_object_type value);
const ChannelOrder *channel_order_of(const cl_image_format *format);
const ChannelType *channel_type_of(const cl_image_format *format);

/* The stored values of one pixel. */
static inline int values_per_pixel(const ChannelOrder *order, const ChannelType *type) {
    return type->packed_bits[0] ? 1 : (int)strlen(order->channels);
}

/* For a format of some extension, the most that it could be. */
size_t pixel_size(const cl_image_format *format);
