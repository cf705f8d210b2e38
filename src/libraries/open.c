#include "base/modules.h"
#include "libraries/libraries.h"

extern const EmbeddedFile embedded_random123[];

typedef struct OrderedQueue {
    Attachment attachment;
    Queue *queue; /* owned by the context */
} OrderedQueue;

Queue *library_queue(lua_State *L, Context *context) {
    static const char key = 0;
    if (!context->queue->out_of_order) return context->queue;
    OrderedQueue *own = context_attachment(L, context, &key, sizeof *own, NULL);
    if (!own->queue) own->queue = queue_create(L, context, NULL, 0);
    return own->queue;
}

/* core.philox_source(): Random123's philox.h, as OpenCL C. */
static int philox_source(lua_State *L) {
    lua_pushstring(L, embedded_random123[0].text);
    return 1;
}

void open_libraries(lua_State *L) {
    static const luaL_Reg functions[] = {{"philox_source", philox_source},
                                         {"gemm", library_gemm},
                                         {"fft", library_fft},
                                         {"real_fft", library_real_fft},
                                         {0}};
    luaL_setfuncs(L, functions, 0);
}
