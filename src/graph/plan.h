/* An expression laid out for one kernel. clua.codegen.plan reads the key and the arguments that
 * this side writes, and documents both. */
#pragma once

#include "graph/node.h"

enum {
    MAX_OPERATIONS = 64,
    MAX_INPUTS = 40,
    MAX_NODES = MAX_OPERATIONS + MAX_INPUTS,
    WIDEST_VECTOR = 16
};

typedef enum Schedule { SCHEDULE_MAP, SCHEDULE_TILES, SCHEDULE_ALONG, SCHEDULE_ACROSS } Schedule;

/* How memory moves as the innermost axis advances. */
typedef enum Access {
    ACCESS_FLAT, /* in step with the whole iteration */
    ACCESS_UNIT,
    ACCESS_REVERSE,
    ACCESS_SPLAT,
    ACCESS_STRIDED,
    ACCESS_TRANSPOSED, /* contiguous along the second axis */
    ACCESS_GATHER,
} Access;

typedef struct Stream {
    const Node *node;
    Layout layout;
    Access access;
} Stream;

typedef struct Plan {
    Context *context;
    Schedule schedule;
    const Type *output_type;
    const Rule *combine; /* of a reduction */
    Layout shape; /* once arranged, the axes of all layouts run from innermost to outermost */
    int node_count, stream_count;
    Node *nodes[MAX_NODES];
    unsigned char operands[MAX_NODES][MAX_OPERANDS]; /* as positions in `nodes` */
    Stream streams[MAX_INPUTS + 1];                  /* the output, then leaves and indices */
} Plan;

/* A compiled plan, and how it divides the work. */
typedef struct PlanKernel {
    cl_kernel handle;
    int64_t width; /* elements in a vector */
    int64_t group; /* items in a work-group */
    int64_t span;  /* vectors (or tiles a side) that an item takes at a time */
    uint64_t listed;
    uint64_t bound[MAX_INPUTS + 1]; /* the serial of the block that each argument was last given */
} PlanKernel;

/* What a schedule tells its kernel. */
typedef struct Settings {
    int64_t values[4];
    _Alignas(8) char identity[16];
} Settings;

bool plan_can_hold(Weight weight, int rank);

/* `output` gives the shape to iterate over. */
void plan_start(Plan *plan, Context *context, Node *root, const Type *output_type,
                const Layout *output);

/* Lists the axes by how far the stream moves along each, nearest first. */
void plan_order_axes(const Stream *stream, int order[LAYOUT_AXES]);

/* Iterates over the axes in `order`, innermost first, merged wherever every stream allows it. */
void plan_arrange(Plan *plan, const int order[LAYOUT_AXES]);

/* Finds or builds the kernel, so it may run Lua code. */
PlanKernel *plan_kernel(lua_State *L, const Plan *plan);

void plan_push_source(lua_State *L, const Plan *plan);

void plan_launch(lua_State *L, const Plan *plan, PlanKernel *kernel, Block *output,
                 const Settings *settings, int64_t items);
