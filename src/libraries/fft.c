/* Fourier transforms, one axis after another, and each context's recent plans. */
#include <string.h>

#include "graph/members.h"
#include "libraries/libraries.h"
#include "libraries/vkfft.h"

enum { MOST_PLANS = 32 };

typedef struct FftPlan {
    Transform transform;
    Vkfft *vkfft;
    VkfftSizes sizes;
} FftPlan;

typedef struct FftPlans {
    Attachment attachment;
    Context *context;
    int count;
    size_t counted;             /* the bytes of tables that the pool knows of */
    FftPlan recent[MOST_PLANS]; /* the latest first */
} FftPlans;

static size_t table_bytes(const FftPlans *plans) {
    size_t bytes = 0;
    for (int i = 0; i < plans->count; i++) bytes += plans->recent[i].sizes.tables;
    return bytes;
}

static void drop_oldest(FftPlans *plans) { vkfft_destroy(plans->recent[--plans->count].vkfft); }

static void uncount_tables(FftPlans *plans) {
    pool_uncount(plans->context, plans->counted);
    plans->counted = 0;
}

static void release_plans(Attachment *attachment) {
    FftPlans *plans = (FftPlans *)attachment;
    while (plans->count > 0) drop_oldest(plans);
    if (plans->counted) uncount_tables(plans);
}

static bool same_transform(const Transform *a, const Transform *b) {
    return a->outer == b->outer && a->length == b->length && a->inner == b->inner &&
           a->is_double == b->is_double && a->is_inverse == b->is_inverse &&
           a->in_place == b->in_place && a->is_real == b->is_real && a->pairs_rows == b->pairs_rows;
}

static void add_plan(lua_State *L, FftPlans *plans, const Transform *transform) {
    const Context *context = plans->context;
    while (plans->count == MOST_PLANS || table_bytes(plans) > context->pool.limit / 16)
        drop_oldest(plans);
    FftPlan plan = {.transform = *transform};
    int code = vkfft_create(&plan.vkfft, context->handle, context->device, transform,
                            context->traits.miscompiles_fft);
    if (code)
        fail(L, "VkFFT cannot plan a transform of length %llu: its error %d",
             (unsigned long long)transform->length, code);
    plan.sizes = vkfft_sizes(plan.vkfft);
    plans->recent[plans->count++] = plan;
}

static FftPlan find_plan(lua_State *L, Context *context, const Transform *transform) {
    static const char key = 0;
    FftPlans *plans = context_attachment(L, context, &key, sizeof *plans, release_plans);
    plans->context = context;
    int at = 0;
    while (at < plans->count && !same_transform(&plans->recent[at].transform, transform)) at++;
    if (at == plans->count) {
        add_plan(L, plans, transform);
        at = plans->count - 1;
    }
    FftPlan plan = plans->recent[at];
    memmove(plans->recent + 1, plans->recent, (size_t)at * sizeof plan);
    plans->recent[0] = plan;
    size_t bytes = table_bytes(plans);
    if (bytes != plans->counted) {
        uncount_tables(plans);
        pool_count(L, context, bytes);
        plans->counted = bytes;
    }
    return plan;
}

typedef struct Run {
    Vkfft *vkfft;
    int code;
} Run;

/* The uses are the output, the input and, if there is a third, scratch memory. */
static cl_int run_plan(const Command *command) {
    Run *run = command->data;
    const Use *uses = command->uses;
    run->code = vkfft_run(run->vkfft, command->queue->handle, uses[0].block->memory,
                          uses[1].block->memory, uses[2].block ? uses[2].block->memory : NULL);
    return CL_SUCCESS;
}

/* `out` and `in` are dense from the start of their buffers, and nothing else reads `out` yet. */
static void transform_axis(lua_State *L, const Array *out, const Array *in, int axis,
                           bool is_inverse, bool pairs_rows) {
    Context *context = array_context(out);
    const Layout *shape = &(out->type->is_complex ? in : out)->layout;
    Transform transform = {.outer = 1,
                           .length = (uint64_t)shape->shape[axis],
                           .inner = 1,
                           .is_double = in->type->scalar == TYPE_DOUBLE,
                           .is_inverse = is_inverse,
                           .in_place = out->storage == in->storage,
                           .is_real = out->type != in->type,
                           .pairs_rows = pairs_rows};
    for (int other = 0; other < shape->rank; other++)
        if (other != axis)
            *(other < axis ? &transform.outer : &transform.inner) *= (uint64_t)shape->shape[other];
    storage_read(L, in->storage);
    Queue *queue = library_queue(L, context);
    FftPlan plan = find_plan(L, context, &transform);
    const Array *scratch =
        plan.sizes.scratch ? array_push_bytes(L, context, plan.sizes.scratch) : NULL;
    Use uses[] = {{out->storage->block, true},
                  {in->storage->block, transform.is_real && is_inverse},
                  {scratch ? scratch->storage->block : NULL, true}};
    Run run = {plan.vkfft, 0};
    submit(L,
           &(Command){COMMAND_BATCH, queue, .action = "run a transform", .name = "fft",
                      .uses = uses, .use_count = COUNT_OF(uses), .batch = run_plan, .data = &run});
    if (run.code) fail(L, "VkFFT cannot run a transform: its error %d", run.code);
    if (scratch) object_drop(L);
}

static bool is_listed(lua_State *L, int axes, int axis) {
    if (lua_isnil(L, axes)) return true;
    bool found = false;
    for (lua_pushnil(L); lua_next(L, axes); lua_pop(L, 1))
        found |= lua_tointeger(L, -1) == axis + 1;
    return found;
}

/* core.fft(array, axes or nil for all, is_inverse, in_place): the transform, or nothing unless it
 * was given a dense complex array. */
int library_fft(lua_State *L) {
    const Array *in = object_test(L, 1, &array_class);
    if (!in) return 0;
    const Layout *layout = &array_check(L, 1)->layout;
    if (!in->type->is_complex || !layout->rank || layout->offset || !layout_is_dense(layout))
        return 0;
    lua_settop(L, 4);
    const Array *out = lua_toboolean(L, 4) ? array_push_view(L, in)
                                           : array_push(L, array_context(in), in->type, layout);
    for (int axis = layout->rank - 1; axis >= 0 && layout_size(layout) > 0; axis--) {
        if (layout->shape[axis] == 1 || !is_listed(L, 2, axis)) continue;
        transform_axis(L, out, in, axis, lua_toboolean(L, 3), false);
        in = out;
    }
    if (in->storage != out->storage) assign_value(L, out, 1);
    return 1;
}

/* core.real_fft(out, in, axis, pairs_rows): between dense reals and half of their spectrum, in
 * either direction. The axis is contiguous. A spectrum that is the input gets overwritten. */
int library_real_fft(lua_State *L) {
    const Array *in = array_check(L, 2);
    transform_axis(L, array_check(L, 1), in, layout_check_axis(L, 3, in->layout.rank),
                   in->type->is_complex, lua_toboolean(L, 4));
    return 0;
}
