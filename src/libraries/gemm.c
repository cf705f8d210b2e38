/* Batches of matrix products, on CLBlast. */
#include <clblast_c.h>

#include "graph/members.h"
#include "libraries/libraries.h"
#include "os/dynamic.h"

/* X(CLBlast's letter, id, one, zero) */
#define PRECISIONS(X)                                                                              \
    X(S, FLOAT, 1, 0)                                                                              \
    X(D, DOUBLE, 1, 0)                                                                             \
    X(C, CFLOAT, ((cl_float2){{1, 0}}), ((cl_float2){{0, 0}}))                                     \
    X(Z, CDOUBLE, ((cl_double2){{1, 0}}), ((cl_double2){{0, 0}}))

#define CALL(library, name, ...)                                                                   \
    ((__typeof__(&name))dynamic_require(L, (library)->handle, #name))(__VA_ARGS__)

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
    lua_State *L;
    CLBlastStatusCode status;
} Product;

/* CLBlast's cache of programs would keep the context alive, and can only be cleared whole. The
 * library stays loaded. */
static void release_clblast(Attachment *attachment) {
    void *handle = ((Clblast *)attachment)->handle;
    __typeof__(&CLBlastClearCache) clear =
        handle ? dynamic_find(handle, "CLBlastClearCache") : NULL;
    if (clear) clear();
}

static const Clblast *load_clblast(lua_State *L, Context *context) {
    static const char key = 0;
    Clblast *library = context_attachment(L, context, &key, sizeof *library, release_clblast);
    if (!library->handle)
        library->handle =
            dynamic_open(L, "libclblast.so.1", "matmul needs CLBlast (apt install libclblast1)");
    return library;
}

/* CLBlast's kernels count in `int`. */
static bool is_within_reach(const Layout *layout) {
    int64_t first, span = layout_span(layout, &first);
    return first + span <= INT32_MAX;
}

/* BLAS takes rows, or columns, that are contiguous and in order. */
static bool describe(const Array *array, Matrices *matrices) {
    int last = array->layout.rank - 1;
    const int64_t *shape = array->layout.shape, *stride = array->layout.stride;
    int along = stride[last] == 1 ? last : last - 1, across = along == last ? last - 1 : last;
    int64_t leading = shape[across] > 1 ? stride[across] : shape[along];
    int64_t step = last == 2 && shape[0] > 1 ? stride[0] : 0;
    *matrices = (Matrices){array, along == last ? CLBlastTransposeNo : CLBlastTransposeYes,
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
#define MEMORY(array) (array)->storage->block->memory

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
                    MEMORY(a->array), a->offset, a->leading, MEMORY(b->array), b->offset,          \
                    b->leading, zero, MEMORY(product->out), 0, product->n,                         \
                    &product->queue->handle, NULL, workspace ? MEMORY(workspace) : NULL);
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
                    MEMORY(a->array), a->offset, a->leading, a->step, MEMORY(b->array), b->offset, \
                    b->leading, b->step, zero, MEMORY(product->out), 0, product->n,                \
                    product->m * product->n, product->batch, &product->queue->handle, NULL);
        PRECISIONS(X)
#undef X
    default: return CLBlastNotImplemented;
    }
}

static cl_int multiply(const Command *command) {
    Product *product = command->data;
    product->status = (product->batch > 1 ? multiply_batch : multiply_one)(product->L, product);
    return CL_SUCCESS;
}

/* Two matrices, or two equally long batches of them, of one type that BLAS has. */
static bool are_ready(const Array *a, const Array *b) {
    if (!a || !b || !a->object.open || !b->object.open || a->type != b->type) return false;
    int rank = a->layout.rank;
    const int64_t *left = a->layout.shape, *right = b->layout.shape;
    return array_context(a) == array_context(b) && type_is_basic(a->type) &&
           (a->type->scalar == TYPE_FLOAT || a->type->scalar == TYPE_DOUBLE) &&
           rank == b->layout.rank && (rank == 2 || (rank == 3 && left[0] == right[0])) &&
           left[rank - 1] == right[rank - 2] && layout_size(&a->layout) > 0 && left[rank - 2] > 1 &&
           right[rank - 1] > 1;
}

/* core.gemm(a, b): the product, or nothing if the operands are not ready or one is a vector. */
int library_gemm(lua_State *L) {
    enum { RESULT = 3 };
    lua_settop(L, 2);
    if (!are_ready(object_test(L, 1, &array_class), object_test(L, 2, &array_class))) return 0;
    const Array *a = array_check(L, 1), *b = array_check(L, 2);
    Context *context = array_context(a);
    Layout shape = a->layout;
    int last = shape.rank - 1;
    shape.shape[last] = b->layout.shape[last];
    layout_check_size(L, &shape);
    require_reach(L, &shape);
    Product product = {.L = L,
                       .library = load_clblast(L, context),
                       .queue = library_queue(L, context),
                       .batch = last == 2 ? (size_t)shape.shape[0] : 1,
                       .m = (size_t)shape.shape[last - 1],
                       .n = (size_t)shape.shape[last],
                       .k = (size_t)a->layout.shape[last],
                       .out = array_push(L, context, a->type, &shape)};
    product.a = take_operand(L, a);
    product.b = take_operand(L, b);
    if (product.batch == 1) product.workspace = push_workspace(L, &product);
    Use uses[] = {{product.a.array->storage->block, false},
                  {product.b.array->storage->block, false},
                  {product.out->storage->block, true},
                  {product.workspace ? product.workspace->storage->block : NULL, true}};
    submit(L, &(Command){COMMAND_BATCH, product.queue, .action = "multiply matrices",
                         .name = "matmul", .uses = uses, .use_count = COUNT_OF(uses),
                         .batch = multiply, .data = &product});
    check_clblast(L, product.status);
    while (lua_gettop(L) > RESULT) object_drop(L);
    return 1;
}
