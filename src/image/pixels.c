/* Moving pixels: between an image and an array, a string or another image. */
#include "base/options.h"
#include "base/value.h"
#include "graph/members.h"
#include "graph/table.h"
#include "image/colour.h"
#include "image/image.h"
#include "memory/options.h"
#include "os/pages.h"
#include "runtime/contents.h"
#include "runtime/faults.h"
#include "runtime/submit.h"

/* From this size on, a device with memory of its own is reached faster through a buffer. */
#define WORTH_A_BUFFER (32 * MIB)

/* The most memory that a fill takes beside the image. */
#define LARGEST_TILE MIB

typedef struct Region {
    size_t origin[3], size[3];
} Region;

static bool read_point(lua_State *L, int options, const char *key, const Image *image,
                       size_t point[3]) {
    return option_sizes(L, options, key, 1, image->kind->dimensions, image->kind->dimensions,
                        point);
}

static void require_inside(lua_State *L, const Image *image, const Region *region) {
    for (int axis = 0; axis < 3; axis++)
        if (region->origin[axis] + region->size[axis] > image->size[axis] || !region->size[axis])
            fail(L, "pixels %zu to %zu are out of range for the image's %zu in dimension %d",
                 region->origin[axis] + 1, region->origin[axis] + region->size[axis],
                 image->size[axis], axis + 1);
}

/* From the option `key` to the image's end. */
static Region region_from(lua_State *L, int options, const char *key, const Image *image) {
    Region region = {{1, 1, 1}, {0}};
    read_point(L, options, key, image, region.origin);
    for (int axis = 0; axis < 3; axis++) {
        region.origin[axis]--;
        region.size[axis] =
            max_size(image->size[axis], region.origin[axis] + 1) - region.origin[axis];
    }
    return region;
}

static Region check_region(lua_State *L, int options, const Image *image) {
    Region region = region_from(L, options, "origin", image);
    read_point(L, options, "size", image, region.size);
    require_inside(L, image, &region);
    return region;
}

/* An image that lies in a buffer is that buffer, for a driver that cannot copy such images. */
static Place place_of(const Image *image, const size_t origin[3]) {
    Block *block = image->block;
    Place place = {block, block->memory, .origin = origin};
    if (image->kind->value != CL_MEM_OBJECT_IMAGE1D_BUFFER ||
        !block->context->traits.images_on_buffers_crash)
        return place;
    place = (Place){block, .offset = image_bytes(image, (size_t[]){origin[0], 1, 1})};
    clGetImageInfo(block->memory, CL_IMAGE_BUFFER, sizeof(cl_mem), &place.memory, NULL);
    return place;
}

/* `size` pixels of the image are on one side or the other. */
static void copy_pixels(lua_State *L, Command command, Place source, Place target,
                        const Image *image, const size_t size[3]) {
    command.source = source;
    command.target = target;
    command.region = size;
    command.bytes = image_bytes(image, size);
    command.name = source.origin && target.origin ? "copy" : "image";
    command.action = target.block == image->block ? "write the image" : "read the image";
    submit(L, &command);
}

static void copy_region(lua_State *L, const Image *source, const Region *from, const Image *target,
                        const size_t to[3], const Command *command) {
    copy_pixels(L, *command, place_of(source, from->origin), place_of(target, to), target,
                from->size);
}

/* Pushes a 2D image, by way of whose rows the layers of a 1D array can go one at a time. */
static const Image *push_rows(lua_State *L, const Image *image, const Region *region) {
    Image model = *image;
    model.kind = image_kind_of(CL_MEM_OBJECT_IMAGE2D);
    return image_push_like(L, image->block->context, &model, region->size);
}

static void copy_rows(lua_State *L, const Image *source, const Region *from, const Image *target,
                      const size_t to[3], const Command *command) {
    for (size_t y = 0; y < from->size[1]; y++)
        copy_region(L, source,
                    &(Region){{from->origin[0], from->origin[1] + y}, {from->size[0], 1, 1}},
                    target, (size_t[3]){to[0], to[1] + y}, command);
}

static bool is_1d_array(const Image *image) {
    return image->kind->value == CL_MEM_OBJECT_IMAGE1D_ARRAY;
}

static bool goes_by_layer(const Image *image) {
    return is_1d_array(image) && image->block->context->traits.copies_1d_arrays_by_layer;
}

static Region whole(const Image *image) {
    return (Region){{0}, {image->size[0], image->size[1], image->size[2]}};
}

static void copy_to_buffer(lua_State *L, const Image *image, const Region *region,
                           const Array *array, const Command *command) {
    if (goes_by_layer(image)) {
        const Image *rows = push_rows(L, image, region);
        Region all = whole(rows);
        copy_rows(L, image, region, rows, all.origin, command);
        copy_to_buffer(L, rows, &all, array, command);
        return object_drop(L);
    }
    Block *block = (array_is_whole(array) ? storage_overwrite : storage_write)(L, array->storage);
    copy_pixels(L, *command, place_of(image, region->origin), place_in(block, memory_offset(array)),
                image, region->size);
}

static Array *push_pixels(lua_State *L, const Image *image, const Region *region,
                          const Command *command) {
    Layout shape = image_shape(image, region->size);
    Array *array = array_push(L, image->block->context, &basic_types[image->type->stored], &shape);
    copy_to_buffer(L, image, region, array, command);
    return array;
}

typedef struct Mapping {
    const char *data;
    size_t size;
} Mapping;

static int push_mapping(lua_State *L) {
    const Mapping *mapping = lua_touserdata(L, 1);
    push_bytes(L, mapping->data, mapping->size);
    return 1;
}

/* Saves a copy where the rows lie one after the other. Returns false where they do not. */
static bool push_through_mapping(lua_State *L, const Image *image, const Region *region) {
    Block *block = image->block;
    if (block_denies_host(block, false)) return false;
    size_t size = image_bytes(image, region->size);
    Command map = {COMMAND_MAP,
                   block->context->queue,
                   .action = "read the image",
                   .name = "image",
                   .waits = true,
                   .target = {block, block->memory, .origin = region->origin},
                   .bytes = size,
                   .region = region->size,
                   .map_flags = CL_MAP_READ};
    faults_raise(L, block->context);
    submit(L, &map);
    size_t row = map.target.row, slice = map.target.slice;
    if (is_1d_array(image)) row = slice;
    bool is_tight = (region->size[1] == 1 || row * region->size[1] * region->size[2] == size) &&
                    (region->size[2] == 1 || slice * region->size[2] == size);
    lua_pushcfunction(L, push_mapping);
    lua_pushlightuserdata(L, &(Mapping){map.target.host, is_tight ? size : 0});
    int outcome = lua_pcall(L, 1, 1, 0);
    submit_quietly(&(Command){COMMAND_UNMAP, map.queue, .target = map.target});
    if (outcome != LUA_OK) lua_error(L);
    return is_tight;
}

int image_to_bytes(lua_State *L) {
    const Image *image = image_check(L, 1);
    lua_settop(L, 2);
    Region region = check_region(L, 2, image);
    if (push_through_mapping(L, image, &region)) return 1;
    const Array *array = push_pixels(
        L, image, &region, &(Command){COMMAND_COPY, .queue = image->block->context->queue});
    push_bytes(L, array_host(L, array, HOST_READ), array_bytes(array));
    object_close(L, -2);
    return 1;
}

static void copy_from_buffer(lua_State *L, const Image *image, const Region *region,
                             const Array *array, const Command *command) {
    if (goes_by_layer(image)) {
        const Image *rows = push_rows(L, image, region);
        Region all = whole(rows);
        copy_from_buffer(L, rows, &all, array, command);
        copy_rows(L, rows, &all, image, region->origin, command);
        return object_drop(L);
    }
    copy_pixels(L, *command, place_in(storage_read(L, array->storage), memory_offset(array)),
                place_of(image, region->origin), image, region->size);
}

static void require_size(lua_State *L, const Image *image, const Region *region, size_t given) {
    if (given != image_bytes(image, region->size))
        fail(L, "the pixels take %zu bytes, got %zu", image_bytes(image, region->size), given);
}

static void write_string(lua_State *L, const Image *image, const Command *command) {
    Context *context = image->block->context;
    Region region = check_region(L, 3, image);
    size_t size;
    const char *bytes = lua_tolstring(L, 2, &size);
    require_size(L, image, &region, size);
    bool may_block = command->queue == context->queue && !command->wait.count;
    if (!may_block || block_denies_host(image->block, true) ||
        (size >= WORTH_A_BUFFER && !context->traits.shares_memory)) {
        const Array *array = array_push_bytes(L, context, size);
        block_write(L, array->storage->block, 0, size, bytes);
        copy_from_buffer(L, image, &region, array, command);
        return object_drop(L);
    }
    Command write = *command;
    write.waits = true;
    faults_raise(L, context);
    copy_pixels(L, write, place_on_host(bytes), place_of(image, region.origin), image, region.size);
}

/* With an origin and no size, the array's shape gives the size. */
static Region region_for_array(lua_State *L, const Image *image, const Array *array) {
    const Type *stored = &basic_types[image->type->stored];
    if (array->type->kind == KIND_STRUCT || lane_type(array->type) != stored ||
        array->type->lanes == 3)
        fail(L, "an image of %s takes an array of %s, got %s", image->type->name, stored->name,
             array->type->name);
    Layout given = array->layout;
    int dimensions = image->kind->dimensions;
    if (array->type->lanes > 1) layout_add_axis(&given, array->type->lanes, 1);
    if (given.rank == dimensions + 1 && given.shape[dimensions] == 1) given.rank--;
    Region region = region_from(L, 3, "origin", image);
    if (!read_point(L, 3, "size", image, region.size) && option_push(L, 3, "origin"))
        for (int axis = 0; axis < dimensions && given.rank >= dimensions; axis++)
            region.size[axis] = (size_t)given.shape[dimensions - 1 - axis];
    require_inside(L, image, &region);
    Layout wanted = image_shape(image, region.size);
    if (!layout_same_shape(&given, &wanted))
        fail(L, "the pixels have shape %s, got shape %s", layout_describe(L, &wanted),
             layout_describe(L, &given));
    return region;
}

/* Drivers move whole pixels, so the first is kept aligned like one. */
static bool is_direct(const Image *image, const Array *array) {
    return layout_is_dense(&array->layout) &&
           memory_offset(array) % image_bytes(image, (size_t[]){1, 1, 1}) == 0;
}

static void write_memory(lua_State *L, const Image *image, const Command *command) {
    Context *context = image->block->context;
    const Array *array =
        lua_istable(L, 2) ? array_push_from_table(L, 2, context, &basic_types[image->type->stored])
                          : memory_check_in(L, 2, context);
    Region region = array->object.kind == &buffer_class ? check_region(L, 3, image)
                                                        : region_for_array(L, image, array);
    require_size(L, image, &region, array_bytes(array));
    if (is_direct(image, array)) return copy_from_buffer(L, image, &region, array, command);
    copy_from_buffer(L, image, &region, array_push_copy(L, array), command);
    object_drop(L);
}

int image_write(lua_State *L) {
    const Image *image = image_check(L, 1);
    lua_settop(L, 3);
    Command command = copy_from_options(L, 3, image->block->context);
    if (lua_type(L, 2) == LUA_TSTRING) write_string(L, image, &command);
    else write_memory(L, image, &command);
    lua_settop(L, 1);
    return 1;
}

/* image:read([options]); the options move to index 3, where those of a write are. */
int image_read(lua_State *L) {
    const Image *image = image_check(L, 1);
    lua_settop(L, 2);
    if (!option_push(L, 2, "into")) lua_pushnil(L);
    lua_insert(L, 2);
    Command command = copy_from_options(L, 3, image->block->context);
    if (lua_isnil(L, 2)) {
        Region region = check_region(L, 3, image);
        push_pixels(L, image, &region, &command);
        return 1;
    }
    array_check(L, 2);
    const Array *array = memory_check_in(L, 2, image->block->context);
    Region region = region_for_array(L, image, array);
    array_require_writable(L, array);
    if (is_direct(image, array)) {
        copy_to_buffer(L, image, &region, array, &command);
    } else {
        copy_to_buffer(L, image, &region,
                       array_push(L, array_context(array), array->type, &array->layout), &command);
        assign_value(L, array, lua_gettop(L));
        object_drop(L);
    }
    lua_settop(L, 2);
    return 1;
}

static Colour check_colour(lua_State *L, const Image *image) {
    Colour colour = {0};
    size_t count = lua_istable(L, 2) ? lua_rawlen(L, 2) : 4;
    if (count < 1 || count > 4) fail(L, "a colour has 1 to 4 channels, got %zu", count);
    for (size_t i = 0; i < count; i++, lua_pop(L, 1)) {
        if (lua_istable(L, 2)) lua_rawgeti(L, 2, (lua_Integer)i + 1);
        else lua_pushvalue(L, 2);
        const char *problem =
            value_store(L, lua_gettop(L), &basic_types[image->type->colour], &colour.natural[i]);
        if (problem) fail(L, "channel %zu of the colour: %s", i + 1, problem);
        if (image->type->stored == TYPE_HALF && image->block->context->traits.truncates_half_pixels)
            colour.real[i] = (float)load_float(
                TYPE_HALF, &(cl_half){cl_half_from_float(colour.real[i], CL_HALF_RTZ)});
    }
    return colour;
}

/* Pushes at least `size` bytes of one pixel over and over. */
static const Array *push_repeated(lua_State *L, Queue *queue, const char *pixel, size_t pixel_size,
                                  size_t size) {
    char pattern[128]; /* the widest that OpenCL takes, and PoCL's fastest */
    size_t width = sizeof pattern % pixel_size == 0 ? sizeof pattern : pixel_size;
    for (size_t i = 0; i < sizeof pattern; i++) pattern[i] = pixel[i % pixel_size];
    size = (size + width - 1) / width * width;
    const Array *array = array_push_bytes(L, queue->context, size);
    Block *block = array->storage->block;
    if (width != sizeof pattern) { /* three channels */
        block_fill(L, block, 0, size, pattern, width);
        return array;
    }
    /* block_fill would make this queue wait for the context's. */
    submit(L, &(Command){COMMAND_FILL, queue, .action = "fill the image", .name = "fill",
                         .source = place_on_host(pattern), .target = place_in(block, 0),
                         .bytes = size, .pattern_size = width});
    return array;
}

/* Copies the same tile of pixels to each part of the region. */
static void fill_region(lua_State *L, const Image *image, const Region *region,
                        const Colour *colour, const Command *command) {
    char pixel[LARGEST_PIXEL];
    size_t size = colour_encode(colour, image->order, image->type, pixel);
    size_t tile[3], room = LARGEST_TILE / size;
    for (int axis = 0; axis < 3; room /= tile[axis++])
        tile[axis] = min_size(region->size[axis], room);
    const Array *array = push_repeated(L, command->queue, pixel, size, image_bytes(image, tile));
    for (size_t z = 0; z < region->size[2]; z += tile[2])
        for (size_t y = 0; y < region->size[1]; y += tile[1])
            for (size_t x = 0; x < region->size[0]; x += tile[0]) {
                Region part = {{x, y, z}, {0}};
                for (int axis = 0; axis < 3; axis++) {
                    part.size[axis] = min_size(tile[axis], region->size[axis] - part.origin[axis]);
                    part.origin[axis] += region->origin[axis];
                }
                copy_from_buffer(L, image, &part, array, command);
            }
    object_drop(L);
}

int image_fill(lua_State *L) {
    const Image *image = image_check(L, 1);
    lua_settop(L, 3);
    Region region = check_region(L, 3, image);
    Colour colour = check_colour(L, image);
    Command command = copy_from_options(L, 3, image->block->context);
    fill_region(L, image, &region, &colour, &command);
    lua_settop(L, 1);
    return 1;
}

/* image:copy([target [, options]]) */
int image_copy(lua_State *L) {
    const Image *source = image_check(L, 1);
    Context *context = source->block->context;
    lua_settop(L, 3);
    Region from = check_region(L, 3, source);
    Command command = copy_from_options(L, 3, context);
    if (lua_isnil(L, 2)) {
        image_push_like(L, context, source, from.size);
        lua_replace(L, 2);
    }
    const Image *target = image_check(L, 2);
    if (target->block->context != context) fail(L, "the target belongs to another context");
    if (target->order != source->order || target->type != source->type)
        fail(L, "cannot copy %s %s pixels to an image of %s %s", source->order->name,
             source->type->name, target->order->name, target->type->name);
    Region to = region_from(L, 3, "to", target);
    memcpy(to.size, from.size, sizeof to.size);
    require_inside(L, target, &to);
    /* OpenCL refuses regions that overlap, and some drivers refuse images on buffers. */
    if (target->block->memory == source->block->memory || target->kind != source->kind ||
        source->kind->value == CL_MEM_OBJECT_IMAGE1D_BUFFER) {
        copy_from_buffer(L, target, &to, push_pixels(L, source, &from, &command), &command);
        object_drop(L);
    } else {
        (goes_by_layer(source) ? copy_rows : copy_region)(L, source, &from, target, to.origin,
                                                          &command);
    }
    lua_settop(L, 2);
    return 1;
}
