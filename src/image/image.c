#include "image/image.h"

#include <string.h>

#include "base/options.h"
#include "runtime/info.h"

Image *image_check(lua_State *L, int index) {
    Image *image = object_check(L, index, &image_class);
    context_require_open(L, image->block->context);
    return image;
}

Layout image_shape(const Image *image, const size_t size[3]) {
    Layout shape = {0};
    for (int axis = image->kind->dimensions - 1; axis >= 0; axis--)
        layout_add_axis(&shape, (int64_t)size[axis], 0);
    int values = values_per_pixel(image->order, image->type);
    if (values > 1) layout_add_axis(&shape, values, 0);
    layout_make_dense(&shape);
    return shape;
}

static cl_device_info limit_query(const ImageKind *kind, int axis) {
    if (kind->has_layers && axis == kind->dimensions - 1) return CL_DEVICE_IMAGE_MAX_ARRAY_SIZE;
    if (kind->value == CL_MEM_OBJECT_IMAGE1D_BUFFER) return CL_DEVICE_IMAGE_MAX_BUFFER_SIZE;
    if (kind->value == CL_MEM_OBJECT_IMAGE3D) return CL_DEVICE_IMAGE3D_MAX_WIDTH + axis;
    return CL_DEVICE_IMAGE2D_MAX_WIDTH + axis;
}

static void check_limits(lua_State *L, const Context *context, const Image *image) {
    static const char *const axes[] = {"width", "height", "depth"};
    const ImageKind *kind = image->kind;
    for (int axis = 0; axis < kind->dimensions; axis++) {
        size_t limit = 0;
        clGetDeviceInfo(context->device, limit_query(kind, axis), sizeof limit, &limit, NULL);
        if (image->size[axis] < 1 || image->size[axis] > limit)
            fail(L, "the %s of a %s image must be from 1 to %zu on this device, got %lld",
                 kind->has_layers && axis == kind->dimensions - 1 ? "count of layers" : axes[axis],
                 kind->name, limit, (long long)image->size[axis]);
    }
    if (image_bytes(image, image->size) > context->traits.max_allocation)
        fail(L, "out of device memory: %zu bytes wanted, and the device's largest image has %zu",
             image_bytes(image, image->size), (size_t)context->traits.max_allocation);
}

static cl_mem create(const Context *context, Image *image, cl_int *status) {
    const ImageKind *kind = image->kind;
    size_t size[3] = {0};
    memcpy(size, image->size, (size_t)(kind->dimensions - kind->has_layers) * sizeof *size);
    cl_image_desc descriptor = {kind->value, size[0], size[1], size[2],
                                .image_array_size =
                                    kind->has_layers ? image->size[kind->dimensions - 1] : 0};
    if (kind->value == CL_MEM_OBJECT_IMAGE1D_BUFFER) {
        descriptor.buffer = image->buffer = clCreateBuffer(
            context->handle, image->access, image_bytes(image, image->size), NULL, status);
        if (!image->buffer) return NULL;
    }
    return clCreateImage(context->handle, image->access,
                         &(cl_image_format){image->order->value, image->type->value}, &descriptor,
                         NULL, status);
}

Image *image_push_like(lua_State *L, Context *context, const Image *model, const size_t size[3]) {
    Image *image = object_push(L, &image_class, sizeof *image, 0);
    *image =
        (Image){image->object,       .kind = model->kind,     .order = model->order,
                .type = model->type, .access = model->access, .size = {size[0], size[1], size[2]}};
    check_limits(L, context, image);
    image->block = block_reserve(L, context, image_bytes(image, size));
    cl_int status;
    image->block->memory = create(context, image, &status);
    check_status(L, status, "create the image");
    return image;
}

static size_t image_size_info(cl_mem memory, cl_image_info query) {
    size_t value = 0;
    clGetImageInfo(memory, query, sizeof value, &value, NULL);
    return max_size(value, 1);
}

void image_wrap(lua_State *L, Context *context, cl_mem memory) {
    cl_mem_object_type type = 0;
    cl_image_format format = {0};
    cl_mem_flags flags = 0;
    clGetMemObjectInfo(memory, CL_MEM_TYPE, sizeof type, &type, NULL);
    clGetMemObjectInfo(memory, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    clGetImageInfo(memory, CL_IMAGE_FORMAT, sizeof format, &format, NULL);
    const ImageKind *kind = image_kind_of(type);
    if (!kind || !channel_order_of(&format) || !channel_type_of(&format))
        fail(L, "the cl_mem is neither a buffer nor an image of a format in OpenCL 3.0");
    Image *image = object_push(L, &image_class, sizeof *image, 0);
    image->kind = kind;
    image->order = channel_order_of(&format);
    image->type = channel_type_of(&format);
    image->access = flags & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY);
    for (int axis = 0; axis < 3; axis++) {
        bool is_layers = kind->has_layers && axis == kind->dimensions - 1;
        image->size[axis] =
            axis >= kind->dimensions
                ? 1
                : image_size_info(memory, is_layers ? CL_IMAGE_ARRAY_SIZE : CL_IMAGE_WIDTH + axis);
    }
    image->block = block_wrap(L, context, memory, image_bytes(image, image->size));
    block_move(image->block, EXPOSED);
}

/* Entries are tables that start with a name. */
static const void *check_entry(lua_State *L, int table, const char *key, const void *entries,
                               size_t stride) {
    const char *names[32] = {0};
    for (size_t i = 0; (names[i] = *(const char *const *)((const char *)entries + i * stride));)
        i++;
    return (const char *)entries + (size_t)option_choice(L, table, key, names) * stride;
}

/* The kind, order, channel type and access named by the table at index 2. */
static Image check_model(lua_State *L) {
    return (Image){
        .kind = check_entry(L, 2, "kind", image_kinds, sizeof *image_kinds),
        .order = check_entry(L, 2, "order", channel_orders, sizeof *channel_orders),
        .type = check_entry(L, 2, "channel_type", channel_types, sizeof *channel_types),
        .access = access_option(L, 2),
    };
}

/* core.image(context, {width, height, depth, kind=, order=, channel_type=, access=}) */
static int new_image(lua_State *L) {
    Context *context = context_check(L, 1);
    Image model = check_model(L);
    size_t size[] = {1, 1, 1};
    for (int axis = 0; axis < model.kind->dimensions; axis++, lua_pop(L, 1)) {
        lua_rawgeti(L, 2, axis + 1);
        size[axis] = (size_t)check_integer(L, -1, "the size of an image");
    }
    image_push_like(L, context, &model, size);
    return 1;
}

static void set_string(lua_State *L, const char *key, const char *value) {
    lua_pushstring(L, value);
    lua_setfield(L, -2, key);
}

/* Pushes nothing for a format that only an extension defines. */
static bool push_format(lua_State *L, const cl_image_format *format) {
    const ChannelOrder *order = channel_order_of(format);
    const ChannelType *type = channel_type_of(format);
    if (!order || !type) return false;
    lua_createtable(L, 0, 4);
    set_string(L, "order", order->name);
    set_string(L, "channel_type", type->name);
    set_string(L, "type", basic_types[type->stored].name);
    set_integer_field(L, "channels", values_per_pixel(order, type));
    return true;
}

/* core.name_image(kind, order, channel_type): the format and the kind for OpenCL's numbers. */
static int name_image(lua_State *L) {
    const ImageKind *kind = image_kind_of((cl_uint)luaL_checkinteger(L, 1));
    cl_image_format format = {(cl_uint)luaL_checkinteger(L, 2), (cl_uint)luaL_checkinteger(L, 3)};
    if (!kind || !push_format(L, &format)) return 0;
    lua_pushstring(L, kind->name);
    return 2;
}

/* core.image_formats(context, {kind=, access=}) */
static int list_formats(lua_State *L) {
    const Context *context = context_check(L, 1);
    Image model = check_model(L);
    cl_image_format formats[1024];
    cl_uint count = 0;
    check_status(L,
                 clGetSupportedImageFormats(context->handle, model.access, model.kind->value,
                                            COUNT_OF(formats), formats, &count),
                 "list the image formats");
    lua_newtable(L);
    for (cl_uint i = 0; i < count && i < COUNT_OF(formats); i++)
        if (push_format(L, &formats[i])) lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
    return 1;
}

#define GETTER(name, push, value)                                                                  \
    static int name(lua_State *L) {                                                                \
        const Image *image = image_check(L, 1);                                                    \
        push(L, value);                                                                            \
        return 1;                                                                                  \
    }

static lua_Integer extent(const Image *image, int axis) {
    return axis < image->kind->dimensions - image->kind->has_layers ? (lua_Integer)image->size[axis]
                                                                    : 1;
}

static lua_Integer layer_count(const Image *image) {
    return image->kind->has_layers ? (lua_Integer)image->size[image->kind->dimensions - 1] : 1;
}

GETTER(get_kind, lua_pushstring, image->kind->name)
GETTER(get_order, lua_pushstring, image->order->name)
GETTER(get_channel_type, lua_pushstring, image->type->name)
GETTER(get_type, lua_pushstring, basic_types[image->type->stored].name)
GETTER(get_access, lua_pushstring, access_name(image->access))
GETTER(get_width, lua_pushinteger, extent(image, 0))
GETTER(get_height, lua_pushinteger, extent(image, 1))
GETTER(get_depth, lua_pushinteger, extent(image, 2))
GETTER(get_layers, lua_pushinteger, layer_count(image))
GETTER(get_context, context_push, image->block->context)

static int get_shape(lua_State *L) {
    const Image *image = image_check(L, 1);
    Layout shape = image_shape(image, image->size);
    layout_push_shape(L, &shape);
    return 1;
}

INFO_GETTER(get_image_info, clGetImageInfo)
INFO_GETTER(get_memory_info, clGetMemObjectInfo)

static int image_info(lua_State *L) {
    cl_mem memory = image_check(L, 1)->block->memory;
    return info_push_key(L, image_fields, get_image_info, memory) ||
           info_push_key(L, memory_fields, get_memory_info, memory);
}

static int describe_image(lua_State *L) {
    const Image *image = lua_touserdata(L, 1);
    lua_pushfstring(L, "clua.image: %s, %I", image->kind->name, (lua_Integer)image->size[0]);
    for (int axis = 1; axis < image->kind->dimensions; axis++)
        lua_pushfstring(L, " x %I", (lua_Integer)image->size[axis]);
    lua_pushfstring(L, ", %s %s", image->order->name, image->type->name);
    lua_concat(L, image->kind->dimensions + 1);
    return 1;
}

static void release_image(void *object) {
    const Image *image = object;
    if (image->buffer) clReleaseMemObject(image->buffer);
    block_release(image->block);
}

const Class image_class = {
    .name = "clua.image",
    .methods = (const luaL_Reg[]){{"read", image_read},
                                  {"bytes", image_to_bytes},
                                  {"write", image_write},
                                  {"fill", image_fill},
                                  {"copy", image_copy},
                                  {0}},
    .fields = (const luaL_Reg[]){{"kind", get_kind},
                                 {"order", get_order},
                                 {"channel_type", get_channel_type},
                                 {"type", get_type},
                                 {"access", get_access},
                                 {"width", get_width},
                                 {"height", get_height},
                                 {"depth", get_depth},
                                 {"layers", get_layers},
                                 {"shape", get_shape},
                                 {"context", get_context},
                                 {0}},
    .other_field = image_info,
    .describe = describe_image,
    .release = release_image,
};

void images_open(lua_State *L) {
    class_register(L, &image_class);
    static const luaL_Reg functions[] = {
        {"image", new_image}, {"image_formats", list_formats}, {"name_image", name_image}, {0}};
    luaL_setfuncs(L, functions, 0);
}
