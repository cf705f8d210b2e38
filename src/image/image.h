/* Images and samplers. How an array or a file becomes an image is in clua.image. */
#pragma once

#include "graph/array.h"
#include "image/format.h"

typedef struct Image {
    Object object;
    Block *block;  /* which orders its use between queues, and counts its memory */
    cl_mem buffer; /* under a 1d_buffer image */
    const ImageKind *kind;
    const ChannelOrder *order;
    const ChannelType *type;
    cl_mem_flags access;
    size_t size[3]; /* as a region of OpenCL */
} Image;

typedef struct Sampler {
    Object object;
    Context *context;
    cl_sampler handle;
} Sampler;

extern const Class image_class, sampler_class;

/* An open image of an open context. */
Image *image_check(lua_State *L, int index);

/* Pushes an image with any contents, like `model` but for the size. */
Image *image_push_like(lua_State *L, Context *context, const Image *model, const size_t size[3]);

/* These push an object around someone else's handle, which they retain. */
void image_wrap(lua_State *L, Context *context, cl_mem memory);
void sampler_wrap(lua_State *L, Context *context, cl_sampler handle);

/* Call before a launch uses the sampler. */
void sampler_keep(lua_State *L, const Sampler *sampler);

static inline size_t image_bytes(const Image *image, const size_t size[3]) {
    return size[0] * size[1] * size[2] * (size_t)values_per_pixel(image->order, image->type) *
           basic_types[image->type->stored].size;
}

/* The shape of the array that holds a region: the last dimension first, then the channels. */
Layout image_shape(const Image *image, const size_t size[3]);

/* pixels.c */
int image_read(lua_State *L);
int image_to_bytes(lua_State *L);
int image_write(lua_State *L);
int image_fill(lua_State *L);
int image_copy(lua_State *L);

void images_open(lua_State *L);
void sampler_open(lua_State *L);
void png_open(lua_State *L);
