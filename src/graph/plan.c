#include "graph/plan.h"

#include <stdlib.h>
#include <string.h>

/* Every OpenCL device takes 1024 bytes of arguments. An input needs a pointer, an offset and
 * strides. */
bool plan_can_hold(Weight weight, int rank) {
    int axes = rank < 1 ? 1 : rank;
    return weight.operations <= MAX_OPERATIONS &&
           weight.inputs * (16 + 8 * axes) <= 900 - 32 * (axes + 1);
}

static bool same_leaf(const Node *a, const Node *b) {
    return a->kind == NODE_LEAF && b->kind == NODE_LEAF && a->block == b->block &&
           a->type == b->type && layout_equal(&a->layout, &b->layout);
}

static bool is_gathered(const Plan *plan, const Node *node) {
    for (int i = 1; i < plan->stream_count; i++)
        if (plan->streams[i].node == node) return plan->streams[i].access == ACCESS_GATHER;
    return false;
}

/* Lists operands before their operation, and each distinct node once. */
static int add_node(Plan *plan, Node *node, bool gathered) {
    for (int i = 0; i < plan->node_count; i++)
        if (plan->nodes[i] == node ||
            (same_leaf(plan->nodes[i], node) && is_gathered(plan, plan->nodes[i]) == gathered))
            return i;
    unsigned char operands[MAX_OPERANDS] = {0};
    for (int i = 0; node->kind == NODE_OPERATION && i < node->rule->operand_count; i++)
        operands[i] = (unsigned char)add_node(plan, node->operands[i], node->rule->gathers[i]);
    if (node->kind == NODE_LEAF || node->kind == NODE_INDEX) {
        Stream *stream = &plan->streams[plan->stream_count++];
        *stream = (Stream){node, node->layout, gathered ? ACCESS_GATHER : ACCESS_FLAT};
        if (gathered) stream->layout.rank = 0;
        layout_broadcast(&stream->layout, &plan->shape);
    }
    memcpy(plan->operands[plan->node_count], operands, sizeof operands);
    plan->nodes[plan->node_count] = node;
    return plan->node_count++;
}

void plan_start(Plan *plan, Context *context, Node *root, const Type *output_type,
                const Layout *output) {
    plan->context = context;
    plan->schedule = SCHEDULE_MAP;
    plan->output_type = output_type;
    plan->combine = NULL;
    plan->shape = *output;
    plan->node_count = 0;
    plan->stream_count = 1;
    plan->streams[0] = (Stream){NULL, *output, ACCESS_FLAT};
    add_node(plan, root, false);
}

void plan_order_axes(const Stream *stream, int order[LAYOUT_AXES]) {
    const Layout *layout = &stream->layout;
    for (int count = 0; count < layout->rank; count++) {
        int axis = layout->rank - 1 - count, place = count;
        /* A repeated axis (stride 0) wraps around to the largest key, and so goes outermost. */
        uint64_t key = (uint64_t)llabs(layout->stride[axis]) - 1;
        for (; place > 0 && (uint64_t)llabs(layout->stride[order[place - 1]]) - 1 > key; place--)
            order[place] = order[place - 1];
        order[place] = axis;
    }
}

static bool continues(const Plan *plan, int inner, int64_t inner_length, int outer) {
    for (const Stream *stream = plan->streams; stream < plan->streams + plan->stream_count;
         stream++)
        if (stream->layout.stride[outer] != stream->layout.stride[inner] * inner_length)
            return false;
    return true;
}

static Access classify(const Layout *layout) {
    int64_t expected = 1;
    bool flat = true;
    for (int axis = 0; axis < layout->rank; axis++) {
        flat &= layout->stride[axis] == expected;
        expected *= layout->shape[axis];
    }
    if (flat) return ACCESS_FLAT;
    if (layout->stride[0] == 0) return ACCESS_SPLAT;
    if (layout->stride[0] == 1) return ACCESS_UNIT;
    return layout->stride[0] == -1 ? ACCESS_REVERSE : ACCESS_STRIDED;
}

void plan_arrange(Plan *plan, const int order[LAYOUT_AXES]) {
    int innermost[LAYOUT_AXES], rank = 0; /* the first old axis of each merged one */
    int64_t lengths[LAYOUT_AXES];
    for (int i = 0; i < plan->shape.rank; i++) {
        int axis = order[i];
        int64_t length = plan->shape.shape[axis];
        if (length == 1) continue;
        if (rank > 0 && continues(plan, innermost[rank - 1], lengths[rank - 1], axis)) {
            lengths[rank - 1] *= length;
        } else {
            innermost[rank] = axis;
            lengths[rank++] = length;
        }
    }
    for (Stream *stream = plan->streams; stream < plan->streams + plan->stream_count; stream++) {
        Layout merged = {.offset = stream->layout.offset};
        for (int i = 0; i < rank; i++)
            layout_add_axis(&merged, lengths[i], stream->layout.stride[innermost[i]]);
        if (rank == 0) layout_add_axis(&merged, 1, 1);
        stream->layout = merged;
        if (stream->access != ACCESS_GATHER) stream->access = classify(&merged);
    }
    plan->shape = plan->streams[0].layout;
}
