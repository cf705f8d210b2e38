#include "graph/map.h"

#include "graph/plan.h"
#include "runtime/contents.h"

static void swap_axes(Layout *layout, int a, int b) {
    Layout old = *layout;
    layout->shape[a] = old.shape[b];
    layout->shape[b] = old.shape[a];
    layout->stride[a] = old.stride[b];
    layout->stride[b] = old.stride[a];
}

/* An outer axis along which some leaf is contiguous, while the output is along the innermost. */
static int crossing_axis(const Plan *plan) {
    if (plan->shape.shape[0] < WIDEST_VECTOR) return 0;
    for (const Stream *stream = plan->streams + 1; stream < plan->streams + plan->stream_count;
         stream++)
        for (int axis = 1; axis < plan->shape.rank; axis++)
            if (stream->access == ACCESS_STRIDED && stream->layout.stride[axis] == 1 &&
                plan->shape.shape[axis] >= WIDEST_VECTOR)
                return axis;
    return 0;
}

static void schedule_tiles(Plan *plan, int axis) {
    plan->schedule = SCHEDULE_TILES;
    for (Stream *stream = plan->streams; stream < plan->streams + plan->stream_count; stream++) {
        swap_axes(&stream->layout, 1, axis);
        if (stream->access == ACCESS_FLAT) stream->access = ACCESS_UNIT;
        if (stream->node && stream->access == ACCESS_STRIDED && stream->layout.stride[1] == 1)
            stream->access = ACCESS_TRANSPOSED;
    }
    plan->shape = plan->streams[0].layout;
}

static void plan_map(Plan *plan, Context *context, Node *root, const Type *type,
                     const Layout *target) {
    int order[LAYOUT_AXES];
    plan_start(plan, context, root, type, target);
    plan_order_axes(&plan->streams[0], order);
    plan_arrange(plan, order);
    int axis = crossing_axis(plan);
    if (axis) schedule_tiles(plan, axis);
}

/* Writing past the cache saves reading each line first, but only pays if the result would not have
 * stayed in the cache anyway. */
static bool outgrows_cache(const Plan *plan) {
    size_t bytes = (size_t)layout_size(&plan->shape) * plan->output_type->size;
    return bytes * (size_t)plan->stream_count > plan->context->traits.cache_size && bytes > 2 * MIB;
}

void map_into(lua_State *L, Node *root, Block *block, const Type *type, const Layout *target) {
    int64_t size = layout_size(target);
    if (size == 0) return;
    Plan plan;
    plan_map(&plan, block->context, root, type, target);
    PlanKernel *kernel = plan_kernel(L, &plan);
    Settings settings = {.values = {outgrows_cache(&plan)}};
    int64_t reach = kernel->width * kernel->span,
            items = divide_up(size, reach * kernel->group) * kernel->group;
    if (plan.schedule == SCHEDULE_TILES) {
        const int64_t *shape = plan.shape.shape;
        settings.values[1] = divide_up(shape[0], reach);
        settings.values[2] = divide_up(shape[1], reach);
        items =
            settings.values[1] * settings.values[2] * (size / shape[0] / shape[1]) * kernel->group;
    }
    plan_launch(L, &plan, kernel, block, &settings, items);
}

void node_compute(lua_State *L, Context *context, Node *node) {
    Layout dense = node->layout;
    layout_make_dense(&dense);
    size_t size = (size_t)layout_size(&dense) * node->type->size;
    /* An operation owns its result from the start; a leaf still needs its own block meanwhile. */
    Node *owner = node;
    if (node->kind == NODE_LEAF) {
        Node **held = node_push_holder(L);
        owner = *held = node_create(L, NODE_OPERATION, node->type);
    }
    if (!owner->block) owner->block = block_acquire(L, context, size);
    if (node->kind == NODE_LEAF && layout_is_dense(&node->layout))
        block_copy(L, owner->block, 0, node->block, (size_t)node->layout.offset * node->type->size,
                   size);
    else map_into(L, node, owner->block, node->type, &dense);
    node_become_leaf(node, owner->block);
    if (owner != node) object_drop(L);
}

void map_push_source(lua_State *L, Context *context, Node *node) {
    Plan plan;
    plan_map(&plan, context, node, node->type, &node->layout);
    plan_push_source(L, &plan);
}
