#include "image/image.h"

void open_image(lua_State *L) {
    images_open(L);
    sampler_open(L);
    png_open(L);
}
