#include "image/colour.h"

#include "base/value.h"

enum { ALPHA = 3 };

static int64_t largest_of(const Type *type) {
    return (int64_t)(UINT64_MAX >> (64 - 8 * type->size + (type->kind == KIND_SIGNED)));
}

static int64_t least_of(const Type *type) {
    return type->kind == KIND_SIGNED ? -largest_of(type) - 1 : 0;
}

/* The product is rounded to a float first, as in a kernel. */
static int64_t normalise(float value, int64_t least, int64_t largest) {
    float scaled = value * (float)largest;
    return isnan(scaled) ? 0 : llrintf(fminf(fmaxf(scaled, (float)least), (float)largest));
}

static float to_srgb(float linear) {
    return (float)(linear < 0.0031308F ? 12.92 * linear : 1.055 * pow(linear, 1 / 2.4) - 0.055);
}

static void store_channel(const Colour *colour, int channel, const ChannelOrder *order,
                          const ChannelType *type, char *target) {
    const Type *stored = &basic_types[type->stored];
    if (stored->kind == KIND_FLOAT) {
        store_float(type->stored, colour->real[channel], target);
        return;
    }
    int64_t least = least_of(stored), largest = largest_of(stored), value;
    if (type->colour == TYPE_INT) value = colour->whole[channel];
    else if (type->colour == TYPE_UINT) value = colour->natural[channel];
    else if (order->is_srgb && channel != ALPHA)
        value = normalise(to_srgb(colour->real[channel]), least, largest);
    else value = normalise(colour->real[channel], least, largest);
    store_integer(type->stored, min64(max64(value, least), largest), target);
}

static void store_packed(const Colour *colour, const ChannelType *type, char *target) {
    int64_t packed = 0;
    for (int channel = 0; channel < 4; channel++) {
        int bits = type->packed_bits[channel];
        packed = packed << bits | normalise(colour->real[channel], 0, (1 << bits) - 1);
    }
    store_integer(type->stored, packed, target);
}

size_t colour_encode(const Colour *colour, const ChannelOrder *order, const ChannelType *type,
                     char pixel[LARGEST_PIXEL]) {
    static const char names[] = "rgba";
    size_t size = basic_types[type->stored].size;
    if (type->packed_bits[0]) {
        store_packed(colour, type, pixel);
        return size;
    }
    size_t count = strlen(order->channels);
    for (size_t i = 0; i < count; i++) {
        const char *name = strchr(names, order->channels[i]);
        if (name) store_channel(colour, (int)(name - names), order, type, pixel + i * size);
        else memset(pixel + i * size, 0, size);
    }
    return count * size;
}
