/* From a colour to the bytes of a pixel, by OpenCL's rules for write_imagef, write_imagei and
 * write_imageui. clEnqueueFillImage ought to follow them too, but PoCL's truncates. */
#pragma once

#include "image/format.h"

/* Red, green, blue and alpha, in the `colour` type of the channel type. */
typedef union Colour {
    cl_float real[4];
    cl_int whole[4];
    cl_uint natural[4];
} Colour;

enum { LARGEST_PIXEL = sizeof(Colour) };

/* Returns the size of the pixel. */
size_t colour_encode(const Colour *colour, const ChannelOrder *order, const ChannelType *type,
                     char pixel[LARGEST_PIXEL]);
