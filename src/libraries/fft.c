/* One axis of a Fourier transform, and each context's recent plans. */
#include <string.h>

#include "core/options.h"
#include "core/profile.h"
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
           a->in_place == b->in_place && a->is_real == b->is_real;
}

static void add_plan(lua_State *L, FftPlans *plans, const Transform *transform) {
    const Context *context = plans->context;
    while (plans->count == MOST_PLANS || table_bytes(plans) > context->pool.limit / 16)
        drop_oldest(plans);
    FftPlan plan = {.transform = *transform};
    int code = vkfft_create(&plan.vkfft, context->handle, context->device, transform);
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

/* core.fft(out, in, outer, length, inner, is_inverse): both are dense from the start of their
 * buffers, and `out` is new. One of them may be real, or they may be the same array. */
int library_fft(lua_State *L) {
    const Array *out = array_check(L, 1), *in = array_check(L, 2);
    Context *context = array_context(out);
    Transform transform = {.outer = (uint64_t)check_integer(L, 3, "outer"),
                           .length = (uint64_t)check_integer(L, 4, "length"),
                           .inner = (uint64_t)check_integer(L, 5, "inner"),
                           .is_double = in->type->scalar == TYPE_DOUBLE,
                           .is_inverse = lua_toboolean(L, 6),
                           .in_place = out->storage == in->storage,
                           .is_real = out->type != in->type};
    storage_read(L, in->storage);
    Queue *queue = library_queue(L, context);
    FftPlan plan = find_plan(L, context, &transform);
    const Array *scratch =
        plan.sizes.scratch ? array_push_bytes(L, context, plan.sizes.scratch) : NULL;
    profile_begin(L, queue, "kernel", "fft", 0);
    int code = vkfft_run(plan.vkfft, queue->handle, library_memory(L, out, queue, true),
                         library_memory(L, in, queue, transform.is_real && transform.is_inverse),
                         scratch ? library_memory(L, scratch, queue, true) : NULL);
    profile_end(L, queue);
    if (code) fail(L, "VkFFT cannot run a transform: its error %d", code);
    queue_note_command(queue);
    if (scratch) array_drop(L);
    return 0;
}
