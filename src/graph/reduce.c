/* Reductions, in stages: each kernel folds parts of the axis, and the next folds their results. No
 * accumulator takes a long run of values, which keeps float sums as accurate as pairwise ones. */
#include <stdlib.h>

#include "base/options.h"
#include "base/value.h"
#include "graph/members.h"
#include "graph/plan.h"
#include "runtime/faults.h"

typedef enum Freedom { ANY_ORDER, ASSOCIATIVE, IN_ORDER } Freedom;

typedef struct Reduction {
    Context *context;
    const Rule *combine;
    Freedom freedom;
    Settings settings;
    int64_t length, outputs; /* of this stage */
} Reduction;

enum { WHOLE = -1, SHORTEST_ALONG = 32, LONGEST_ROW_RUN = 128, WIDE_ROW = 1024 };

/* The items that keep the whole device busy. */
static int64_t items_wanted(const Context *context) {
    return (int64_t)context->traits.compute_units * (context->traits.likes_long_runs ? 2 : 2048);
}

static Array *push_partials(lua_State *L, const Reduction *reduction, int64_t rows,
                            int64_t columns) {
    return array_push(L, reduction->context, reduction->combine->result,
                      &(Layout){.rank = 2, .shape = {rows, columns}});
}

/* Vectors run along the axis. Pushes partial results of shape {outputs, parts}. */
static Array *fold_along(lua_State *L, Reduction *reduction, const Plan *plan) {
    PlanKernel *kernel = plan_kernel(L, plan);
    int64_t vectors = divide_up(reduction->length, kernel->width), sharers = 1;
    while (sharers < kernel->group && sharers * 8 < vectors) sharers *= 2;
    int64_t chunk = sharers * kernel->span * kernel->width,
            parts = divide_up(reduction->length, chunk);
    Array *partials = push_partials(L, reduction, reduction->outputs, parts);
    memcpy(reduction->settings.values, (int64_t[]){reduction->length, parts, chunk, sharers},
           sizeof reduction->settings.values);
    plan_launch(L, plan, kernel, partials->storage->block, &reduction->settings,
                reduction->outputs * parts * sharers);
    return partials;
}

/* Vectors run across the outputs, and `stacked` short rows count as one. Pushes partial results of
 * shape {parts * stacked, outputs}. */
static Array *fold_across(lua_State *L, Reduction *reduction, const Plan *plan, int64_t stacked) {
    PlanKernel *kernel = plan_kernel(L, plan);
    int64_t width = reduction->outputs * stacked, rows = divide_up(reduction->length, stacked);
    int64_t columns = divide_up(width, kernel->width * kernel->span);
    int64_t run =
        min64(LONGEST_ROW_RUN, max64(32, rows * columns / items_wanted(reduction->context)));
    if (reduction->freedom == IN_ORDER) run = rows;
    int64_t parts = divide_up(rows, run);
    Array *partials = push_partials(L, reduction, parts * stacked, reduction->outputs);
    memcpy(reduction->settings.values, (int64_t[]){width, rows, run, columns},
           sizeof reduction->settings.values);
    plan_launch(L, plan, kernel, partials->storage->block, &reduction->settings, parts * columns);
    return partials;
}

/* The stream that moves through the most memory, which the order of the axes should suit. */
static const Stream *main_stream(const Plan *plan) {
    const Stream *best = plan->streams;
    int64_t longest = 0, first;
    for (const Stream *stream = plan->streams + 1; stream < plan->streams + plan->stream_count;
         stream++) {
        int64_t span = stream->node->kind == NODE_LEAF ? layout_span(&stream->layout, &first) : 0;
        if (span <= longest) continue;
        longest = span;
        best = stream;
    }
    return best;
}

static bool is_nearest_axis(const Plan *plan, const int order[LAYOUT_AXES], int axis) {
    int place = 0;
    while (order[place] != axis && plan->shape.shape[order[place]] == 1) place++;
    return order[place] == axis;
}

/* The other axes keep their row-major order, because that is the order of the outputs. */
static void order_around(const Plan *plan, int axis, bool innermost, int order[LAYOUT_AXES]) {
    int count = innermost;
    for (int other = plan->shape.rank - 1; other >= 0; other--)
        if (other != axis) order[count++] = other;
    order[innermost ? 0 : count] = axis;
}

/* Pushes the partial results of one stage, and returns their axis that is still to be folded. */
static int run_stage(lua_State *L, Reduction *reduction, Node *root, const Layout *shape,
                     int axis) {
    Plan plan;
    int order[LAYOUT_AXES];
    plan_start(&plan, reduction->context, root, reduction->combine->result, shape);
    plan.combine = reduction->combine;
    reduction->length = axis == WHOLE ? layout_size(shape) : shape->shape[axis];
    reduction->outputs = layout_size(shape) / reduction->length;

    bool any_order = reduction->freedom == ANY_ORDER;
    plan_order_axes(any_order ? main_stream(&plan) : plan.streams, order);
    int64_t stacked = any_order && reduction->outputs < WIDE_ROW
                          ? WIDEST_VECTOR * divide_up(WIDE_ROW, WIDEST_VECTOR * reduction->outputs)
                          : 1;
    bool along = any_order &&
                 (reduction->outputs == 1 || (reduction->length >= SHORTEST_ALONG &&
                                              (is_nearest_axis(&plan, order, axis) ||
                                               (stacked > 1 && reduction->length < 8 * stacked))));
    if (axis != WHOLE) order_around(&plan, axis, along, order);
    plan.schedule = along ? SCHEDULE_ALONG : SCHEDULE_ACROSS;
    /* The output is no stream here, and must not keep axes from merging. */
    memset(plan.streams[0].layout.stride, 0, sizeof plan.streams[0].layout.stride);
    plan_arrange(&plan, order);
    plan.streams[0].access = ACCESS_FLAT;
    if (along) fold_along(L, reduction, &plan);
    else fold_across(L, reduction, &plan, reduction->length < 8 * stacked ? 1 : stacked);
    return along ? 1 : 0;
}

/* Pushes a dense array of the results. */
static Array *fold(lua_State *L, Reduction *reduction, const Array *array, int axis) {
    Layout shape = array->layout;
    layout_make_dense(&shape);
    Node **root = node_push_holder(L);
    node_from_array(L, array, layout_size(&shape), root);
    int rest = run_stage(L, reduction, *root, &shape, axis);
    Array *partials = lua_touserdata(L, -1);
    lua_insert(L, -2);
    object_drop(L);
    if (partials->layout.shape[rest] == 1) return partials;
    Array *result = fold(L, reduction, partials, rest);
    lua_insert(L, -2);
    object_drop(L);
    return result;
}

/* core.reduce(array, axis, rule, freedom, identity, empty_is_identity, name) */
static int reduce(lua_State *L) {
    static const char *const freedoms[] = {"any order", "associative", "in order", NULL};
    const Array *array = array_check(L, 1);
    int axis = lua_isnil(L, 2) ? WHOLE : layout_check_axis(L, 2, array->layout.rank);
    Reduction reduction = {.context = array_context(array),
                           .combine = object_check(L, 3, &rule_class),
                           .freedom = (Freedom)luaL_checkoption(L, 4, NULL, freedoms)};
    const Type *type = reduction.combine->result;
    if (!lua_isnil(L, 5) && value_store(L, 5, type, reduction.settings.identity)) fail_with_top(L);
    Layout shape = array->layout;
    if (axis == WHOLE) shape.rank = 0;
    else layout_remove_axis(&shape, axis);
    layout_make_dense(&shape);

    if (layout_size(&array->layout) > 0) {
        fold(L, &reduction, array, axis)->layout = shape;
        if (reduction.context->state->checked) faults_raise(L, reduction.context);
        return 1;
    }
    if (layout_size(&shape) > 0 && !lua_toboolean(L, 6))
        fail(L, "%s of no elements has no value", lua_tostring(L, 7));
    const Array *result = array_push(L, reduction.context, type, &shape);
    if (layout_size(&shape) > 0) assign_value(L, result, 5);
    return 1;
}

/* core.positions(array, axis, identity_rule): each element's position along the axis, or in
 * row-major order, counted from 1. It is an expression, and takes no memory. */
static int positions(lua_State *L) {
    const Array *model = array_check(L, 1);
    int axis = lua_isnoneornil(L, 2) ? WHOLE : layout_check_axis(L, 2, model->layout.rank);
    const Rule *identity = object_check(L, 3, &rule_class);
    const Array *result = array_push_unbacked(L, &array_class, array_context(model),
                                              identity->result, &model->layout);
    Node *node = result->storage->pending = node_create(L, NODE_OPERATION, result->type);
    node->rule = identity;
    node->layout = result->layout;
    node->weight.inputs = 1;
    Node *index = node->operands[0] = node_create(L, NODE_INDEX, result->type);
    index->layout = result->layout;
    index->layout.offset = 1;
    for (int other = 0; axis != WHOLE && other < index->layout.rank; other++)
        index->layout.stride[other] = other == axis;
    return 1;
}

void reduce_open(lua_State *L) {
    static const luaL_Reg functions[] = {{"reduce", reduce}, {"positions", positions}, {0}};
    luaL_setfuncs(L, functions, 0);
}
