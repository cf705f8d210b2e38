/* PNG files in memory, through libspng, which is loaded on first use. */
#include <stdlib.h>
#include <string.h>

#include <spng.h>

#include "base/options.h"
#include "image/image.h"
#include "os/dynamic.h"

#define SPNG_FUNCTIONS(X)                                                                          \
    X(ctx_new);                                                                                    \
    X(ctx_free);                                                                                   \
    X(set_png_buffer);                                                                             \
    X(get_ihdr);                                                                                   \
    X(get_trns);                                                                                   \
    X(decode_image);                                                                               \
    X(set_ihdr);                                                                                   \
    X(set_option);                                                                                 \
    X(encode_image);                                                                               \
    X(get_png_buffer);                                                                             \
    X(strerror)

/* One use of the library. As an object, it is freed if an error cuts that use short. */
typedef struct Codec {
    Object object;
    spng_ctx *context;
    void *encoded;
#define X(name) __typeof__(spng_##name) *name
    SPNG_FUNCTIONS(X);
#undef X
} Codec;

static void release_codec(void *object) {
    const Codec *codec = object;
    if (codec->context) codec->ctx_free(codec->context);
    free(codec->encoded);
}

static const Class codec_class = {.name = "clua.png_codec", .release = release_codec};

static Codec *push_codec(lua_State *L, int flags) {
    void *library =
        dynamic_open(L, "libspng.so.0", "PNG files need libspng (apt install libspng0)");
    Codec *codec = object_push(L, &codec_class, sizeof *codec, 0);
#define X(name) codec->name = (__typeof__(codec->name))dynamic_require(L, library, "spng_" #name)
    SPNG_FUNCTIONS(X);
#undef X
    codec->context = codec->ctx_new(flags);
    if (!codec->context) fail(L, "out of host memory");
    lua_toclose(L, -1);
    return codec;
}

/* The file's name is at index 3. */
static void check_png(lua_State *L, const Codec *codec, int error, const char *action) {
    if (error)
        fail(L, "cannot %s %s as a PNG file: %s", action, lua_tostring(L, 3),
             codec->strerror(error));
}

typedef struct Decoding {
    int format, channels;
} Decoding;

/* As the file has it, but with palettes, key colours and packed bits expanded. */
static Decoding choose_decoding(const struct spng_ihdr *header, bool has_key_colour) {
    static const int channels[] = {[SPNG_COLOR_TYPE_GRAYSCALE] = 1,
                                   [SPNG_COLOR_TYPE_GRAYSCALE_ALPHA] = 2,
                                   [SPNG_COLOR_TYPE_TRUECOLOR] = 3,
                                   [SPNG_COLOR_TYPE_TRUECOLOR_ALPHA] = 4};
    if (has_key_colour)
        return (Decoding){header->bit_depth == 16 ? SPNG_FMT_RGBA16 : SPNG_FMT_RGBA8, 4};
    if (header->color_type == SPNG_COLOR_TYPE_INDEXED) return (Decoding){SPNG_FMT_RGB8, 3};
    if (header->bit_depth < 8) return (Decoding){SPNG_FMT_G8, 1};
    return (Decoding){SPNG_FMT_PNG, channels[header->color_type]};
}

/* core.decode_png(context, bytes, name) */
static int decode(lua_State *L) {
    Context *context = context_check(L, 1);
    size_t size;
    const char *bytes = check_string(L, 2, "the file's contents", &size);
    const Codec *codec = push_codec(L, 0);
    struct spng_ihdr header;
    check_png(L, codec, codec->set_png_buffer(codec->context, bytes, size), "read");
    check_png(L, codec, codec->get_ihdr(codec->context, &header), "read");
    bool has_key_colour = codec->get_trns(codec->context, &(struct spng_trns){0}) == 0;
    Decoding decoding = choose_decoding(&header, has_key_colour);
    Layout shape = {.rank = 2, .shape = {header.height, header.width}};
    if (decoding.channels > 1) layout_add_axis(&shape, decoding.channels, 0);
    layout_check_size(L, &shape);
    const Array *array = array_push(
        L, context, &basic_types[header.bit_depth == 16 ? TYPE_USHORT : TYPE_UCHAR], &shape);
    check_png(L, codec,
              codec->decode_image(codec->context, array_host(L, array, HOST_OVERWRITE),
                                  array_bytes(array), decoding.format,
                                  has_key_colour ? SPNG_DECODE_TRNS : 0),
              "read");
    return 1;
}

/* core.encode_png(array, channels, name): the array is uchar or ushort, height first. */
static int encode(lua_State *L) {
    static const uint8_t colour_types[] = {
        SPNG_COLOR_TYPE_GRAYSCALE, SPNG_COLOR_TYPE_GRAYSCALE_ALPHA, SPNG_COLOR_TYPE_TRUECOLOR,
        SPNG_COLOR_TYPE_TRUECOLOR_ALPHA};
    const Array *array = array_check(L, 1);
    struct spng_ihdr header = {.width = (uint32_t)min64(array->layout.shape[1], UINT32_MAX),
                               .height = (uint32_t)min64(array->layout.shape[0], UINT32_MAX),
                               .bit_depth = (uint8_t)(8 * array->type->size),
                               .color_type =
                                   colour_types[(check_integer(L, 2, "channels") - 1) & 3]};
    Codec *codec = push_codec(L, SPNG_CTX_ENCODER);
    check_png(L, codec, codec->set_option(codec->context, SPNG_ENCODE_TO_BUFFER, 1), "write");
    check_png(L, codec, codec->set_ihdr(codec->context, &header), "write");
    check_png(L, codec,
              codec->encode_image(codec->context, array_host_dense(L, array), array_bytes(array),
                                  SPNG_FMT_PNG, SPNG_ENCODE_FINALIZE),
              "write");
    size_t size;
    int error;
    codec->encoded = codec->get_png_buffer(codec->context, &size, &error);
    check_png(L, codec, error, "write");
    lua_pushlstring(L, codec->encoded, size);
    return 1;
}

void png_open(lua_State *L) {
    class_register(L, &codec_class);
    luaL_setfuncs(L, (const luaL_Reg[]){{"decode_png", decode}, {"encode_png", encode}, {0}}, 0);
}
