/* Batches of matrix products, on CLBlast. */
#include <dlfcn.h>

#include <clblast_c.h>

#include "array/members.h"
#include "core/profile.h"
#include "libraries/libraries.h"

/* X(CLBlast's letter, id, one, zero) */
#define PRECISIONS(X)                                                                              \
    X(S, FLOAT, 1, 0)                                                                              \
    X(D, DOUBLE, 1, 0)                                                                             \
    X(C, CFLOAT, ((cl_float2){{1, 0}}), ((cl_float2){{0, 0}}))                                     \
    X(Z, CDOUBLE, ((cl_double2){{1, 0}}), ((cl_double2){{0, 0}}))

#define CALL(library, name, ...) ((__typeof__(&name))symbol(L, library, #name))(__VA_ARGS__)

typedef struct Clblast {
    Attachment attachment;
    void *handle;
} Clblast;

/* An operand as BLAS describes it, in elements. */
typedef struct Matrices {
    const Array *array;
    CLBlastTranspose transpose;
    size_t offset, leading, step;
} Matrices;

typedef struct Product {
    const Clblast *library;
    Queue *queue;
    size_t batch, m, n, k;
    Matrices a, b;
    const Array *out, *workspace;
} Product;

/* CLBlast's cache of programs would keep the context alive, and can only be cleared whole. The
 * library stays loaded. */
static void release_clblast(Attachment *attachment) {
    void *handle = ((Clblast *)attachment)->handle;
    __typeof__(&CLBlastClearCache) clear = handle ? dlsym(handle, "CLBlastClearCache") : NULL;
    if (clear) clear();
}

static const Clblast *load_clblast(lua_State *L, Context *context) {
    static const char key = 0;
    Clblast *library = context_attachment(L, context, &key, sizeof *library, release_clblast);
    if (!library->handle) library->handle = dlopen("libclblast.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (!library->handle) fail(L, "matmul needs CLBlast (apt install libclblast1): %s", dlerror());
    return library;
}

static void *symbol(lua_State *L, const Clblast *library, const char *name) {
    void *address = dlsym(library->handle, name);
    if (!address) fail(L, "this CLBlast has no %s", name);
    return address;
}

/* CLBlast's kernels count in `int`. */
static bool is_within_reach(const Layout *layout) {
    int64_t first, span = layout_span(layout, &first);
    return first + span <= INT32_MAX;
}

/* BLAS takes rows, or columns, that are contiguous and in order. */
static bool describe(const Array *array, Matrices *matrices) {
    const int64_t *shape = array->layout.shape, *stride = array->layout.stride;
    int along = stride[2] == 1 || shape[2] == 1 ? 2 : 1, across = 3 - along;
    int64_t leading = shape[across] > 1 ? stride[across] : shape[along];
    int64_t step = shape[0] > 1 ? stride[0] : 0;
    *matrices = (Matrices){array, along == 2 ? CLBlastTransposeNo : CLBlastTransposeYes,
                           (size_t)array->layout.offset, (size_t)leading, (size_t)step};
    return (stride[along] == 1 || shape[along] == 1) && leading >= shape[along] && step >= 0 &&
           is_within_reach(&array->layout);
}

static void require_reach(lua_State *L, const Layout *shape) {
    if (layout_size(shape) > INT32_MAX)
        fail(L, "matmul takes and gives fewer than 2^31 elements, and this needs %lld",
             (long long)layout_size(shape));
}

/* May push a copy. */
static Matrices take_operand(lua_State *L, const Array *array) {
    Matrices matrices;
    if (!describe(array, &matrices)) {
        require_reach(L, &array->layout);
        describe(array_push_copy(L, array), &matrices);
    }
    storage_read(L, matrices.array->storage);
    return matrices;
}

static void check_clblast(lua_State *L, CLBlastStatusCode status) {
    if (status != CLBlastSuccess)
        fail(L, "CLBlast cannot multiply the matrices: its status %d", (int)status);
}

#define SHAPE CLBlastLayoutRowMajor, a->transpose, b->transpose, product->m, product->n, product->k
#define MEMORY(array, writes) library_memory(L, array, product->queue, writes)

/* Pushes the memory in which CLBlast pads and transposes. From the pool, it is warm and counted. */
static const Array *push_workspace(lua_State *L, const Product *product) {
    const Matrices *a = &product->a, *b = &product->b;
    size_t bytes = 0;
    switch (type_id(product->out->type)) {
#define X(letter, id, one, zero)                                                                   \
    case TYPE_##id:                                                                                \
        check_clblast(L, CALL(product->library, CLBlast##letter##GemmTempBufferSize, SHAPE,        \
                              a->offset, a->leading, b->offset, b->leading, 0, product->n,         \
                              &product->queue->handle, &bytes));                                   \
        break;
        PRECISIONS(X)
#undef X
    default: break;
    }
    return bytes ? array_push_bytes(L, array_context(product->out), bytes) : NULL;
}

static CLBlastStatusCode multiply_one(lua_State *L, const Product *product) {
    const Matrices *a = &product->a, *b = &product->b;
    const Array *workspace = product->workspace;
    switch (type_id(product->out->type)) {
#define X(letter, id, one, zero)                                                                   \
    case TYPE_##id:                                                                                \
        return CALL(product->library, CLBlast##letter##gemmWithTempBuffer, SHAPE, one,             \
                    MEMORY(a->array, false), a->offset, a->leading, MEMORY(b->array, false),       \
                    b->offset, b->leading, zero, MEMORY(product->out, true), 0, product->n,        \
                    &product->queue->handle, NULL, workspace ? MEMORY(workspace, true) : NULL);
        PRECISIONS(X)
#undef X
    default: return CLBlastNotImplemented;
    }
}

static CLBlastStatusCode multiply_batch(lua_State *L, const Product *product) {
    const Matrices *a = &product->a, *b = &product->b;
    switch (type_id(product->out->type)) {
#define X(letter, id, one, zero)                                                                   \
    case TYPE_##id:                                                                                \
        return CALL(product->library, CLBlast##letter##gemmStridedBatched, SHAPE, one,             \
                    MEMORY(a->array, false), a->offset, a->leading, a->step,                       \
                    MEMORY(b->array, false), b->offset, b->leading, b->step, zero,                 \
                    MEMORY(product->out, true), 0, product->n, product->m * product->n,            \
                    product->batch, &product->queue->handle, NULL);
        PRECISIONS(X)
#undef X
    default: return CLBlastNotImplemented;
    }
}

/* core.gemm(a, b): views of one type and of shapes (batch, m, k) and (batch, k, n), with elements.
 */
int library_gemm(lua_State *L) {
    enum { RESULT = 3 };
    lua_settop(L, 2);
    const Array *a = array_check(L, 1), *b = array_check(L, 2);
    Context *context = array_context(a);
    Layout shape = a->layout;
    shape.shape[2] = b->layout.shape[2];
    require_reach(L, &shape);
    Product product = {.library = load_clblast(L, context),
                       .queue = library_queue(L, context),
                       .batch = (size_t)shape.shape[0],
                       .m = (size_t)shape.shape[1],
                       .n = (size_t)shape.shape[2],
                       .k = (size_t)a->layout.shape[2],
                       .out = array_push(L, context, a->type, &shape)};
    product.a = take_operand(L, a);
    product.b = take_operand(L, b);
    if (product.batch == 1) product.workspace = push_workspace(L, &product);
    profile_begin(L, product.queue, "kernel", "matmul", 0);
    CLBlastStatusCode status = (product.batch > 1 ? multiply_batch : multiply_one)(L, &product);
    profile_end(L, product.queue);
    check_clblast(L, status);
    queue_note_command(product.queue);
    while (lua_gettop(L) > RESULT) array_drop(L);
    return 1;
}
