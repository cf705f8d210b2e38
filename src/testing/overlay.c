/* For copying arguments so that the copies overlap as the originals do. */
#include "base/options.h"
#include "graph/array.h"
#include "testing/testing.h"

/* core.allocation(memory): a value that is the same for all that may share bytes, and the byte in
 * it at which this storage starts. Only a sub-buffer starts after 0. */
static int allocation(lua_State *L) {
    Storage *storage = memory_check(L, 1)->storage;
    Extent extent =
        storage_is_exposed(storage) ? memory_extent(storage->block->memory) : (Extent){0};
    lua_pushlightuserdata(L, extent.root ? (void *)extent.root : storage);
    lua_pushinteger(L, (lua_Integer)extent.offset);
    return 2;
}

/* core.overlay(buffer, model, first): an array or a buffer with the model's type, shape and
 * strides, whose lowest byte is at offset `first` of the buffer. */
static int overlay(lua_State *L) {
    const Array *buffer = memory_check(L, 1), *model = memory_check(L, 2);
    int64_t first = check_integer(L, 3, "an offset"), size = (int64_t)model->type->size;
    int64_t lowest, span = layout_span(&model->layout, &lowest);
    if (first < 0 || first % size != 0 || first > (int64_t)buffer->storage->size - span * size)
        fail(L, "a view does not fit at byte %lld of the buffer", (long long)first);
    Array *view = memory_push_view(L, model->object.kind, buffer);
    view->read_only = model->read_only;
    view->type = model->type;
    view->layout = model->layout;
    view->layout.offset += first / size - lowest;
    return 1;
}

void overlay_open(lua_State *L) {
    static const luaL_Reg functions[] = {{"allocation", allocation}, {"overlay", overlay}, {0}};
    luaL_setfuncs(L, functions, 0);
}
