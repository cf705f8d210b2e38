/* From a plan to its kernel and on to the queue. */
#include <stdlib.h>
#include <string.h>

#include <xxhash.h>

#include "base/modules.h"
#include "graph/plan.h"
#include "runtime/faults.h"
#include "runtime/program.h"
#include "runtime/submit.h"

enum { LONGEST_KEY = 8 + MAX_NODES * (2 + MAX_OPERANDS), BUCKETS = 1024 };

/* The exact structure of a plan, without its sizes, strides and scalars. */
typedef struct Key {
    size_t length;
    int32_t words[LONGEST_KEY];
} Key;

typedef struct Entry {
    PlanKernel kernel;
    struct Entry *next;
    size_t length;
    int32_t words[];
} Entry;

typedef struct KernelTable {
    Attachment attachment;
    Entry *buckets[BUCKETS];
} KernelTable;

/* Leaves room for the indices of the items that a rounded-up grid adds. */
static bool needs_wide_indices(const Plan *plan) {
    const int64_t narrow_limit = (int64_t)1 << 30;
    bool wide = layout_size(&plan->shape) > narrow_limit;
    for (const Stream *stream = plan->streams; stream < plan->streams + plan->stream_count;
         stream++) {
        int64_t first, span = layout_span(&stream->layout, &first);
        wide |= first + span > narrow_limit;
    }
    return wide;
}

static void make_key(const Plan *plan, Key *key) {
    int32_t *word = key->words;
    *word++ = (int32_t)plan->schedule;
    *word++ = plan->shape.rank;
    *word++ = needs_wide_indices(plan);
    *word++ = plan->combine ? plan->combine->id : 0;
    *word++ = (int32_t)type_id(plan->output_type);
    const Stream *stream = plan->streams;
    *word++ = (int32_t)stream++->access;
    for (int i = 0; i < plan->node_count; i++) {
        const Node *node = plan->nodes[i];
        *word++ = (int32_t)node->kind;
        if (node->kind == NODE_OPERATION) {
            *word++ = node->rule->id;
            for (int operand = 0; operand < node->rule->operand_count; operand++)
                *word++ = plan->operands[i][operand];
            continue;
        }
        *word++ = (int32_t)type_id(node->type);
        if (node->kind != NODE_SCALAR) *word++ = (int32_t)stream++->access;
    }
    key->length = (size_t)(word - key->words);
}

static void call_generator(lua_State *L, const Plan *plan, const Key *key, const char *function,
                           int results) {
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    context_push(L, plan->context);
    lua_createtable(L, (int)key->length, 0);
    for (size_t i = 0; i < key->length; i++) {
        lua_pushinteger(L, key->words[i]);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    module_call(L, "clua.array.generated", function, 2, results);
}

void plan_push_source(lua_State *L, const Plan *plan) {
    Key key;
    make_key(plan, &key);
    call_generator(L, plan, &key, "source", 1);
}

static void release_table(Attachment *attachment) {
    KernelTable *table = (KernelTable *)attachment;
    for (size_t i = 0; i < BUCKETS; i++) {
        for (Entry *entry = table->buckets[i], *next; entry; entry = next) {
            next = entry->next;
            clReleaseKernel(entry->kernel.handle);
            free(entry);
        }
    }
}

static Entry *build_entry(lua_State *L, const Plan *plan, const Key *key) {
    call_generator(L, plan, key, "build", 4);
    const Program *program = object_check(L, -4, &program_class);
    Entry *entry = allocate(L, sizeof *entry + key->length * sizeof *key->words);
    cl_int status;
    entry->kernel = (PlanKernel){.handle = clCreateKernel(program->handle, "fused", &status),
                                 .width = lua_tointeger(L, -3),
                                 .group = lua_tointeger(L, -2),
                                 .span = lua_tointeger(L, -1)};
    if (status != CL_SUCCESS) {
        free(entry);
        fail(L, "cannot create a generated kernel: %s", status_name(status));
    }
    entry->length = key->length;
    memcpy(entry->words, key->words, key->length * sizeof *key->words);
    lua_pop(L, 4);
    return entry;
}

PlanKernel *plan_kernel(lua_State *L, const Plan *plan) {
    static const char table_key;
    Key key;
    make_key(plan, &key);
    size_t bytes = key.length * sizeof *key.words;
    KernelTable *table =
        context_attachment(L, plan->context, &table_key, sizeof *table, release_table);
    Entry **bucket = &table->buckets[XXH3_64bits(key.words, bytes) % BUCKETS];
    for (Entry *entry = *bucket; entry; entry = entry->next)
        if (entry->length == key.length && memcmp(entry->words, key.words, bytes) == 0)
            return &entry->kernel;
    Entry *entry = build_entry(L, plan, &key);
    entry->next = *bucket;
    *bucket = entry;
    return &entry->kernel;
}

/* For n below 2^31, n / length is n * multiplier >> shift. */
static int64_t *put_divisor(int64_t *slot, int64_t length) {
    int shift =
        31 + (length > 1 ? 64 - __builtin_clzll((uint64_t)min64(length, INT32_MAX) - 1) : 0);
    *slot++ = length;
    *slot++ = divide_up((int64_t)1 << shift, length);
    *slot++ = shift;
    return slot;
}

static int64_t *put_stream(int64_t *slot, const Stream *stream) {
    *slot++ = stream->layout.offset;
    if (stream->access == ACCESS_FLAT || stream->access == ACCESS_GATHER) return slot;
    for (int axis = 0; axis < stream->layout.rank; axis++) *slot++ = stream->layout.stride[axis];
    return slot;
}

static size_t pack_arguments(const Plan *plan, const Settings *settings, int64_t *slots) {
    int64_t *slot = slots;
    *slot++ = layout_size(&plan->shape);
    memcpy(slot, settings, sizeof *settings);
    slot += sizeof *settings / sizeof *slot;
    for (int axis = 0; axis < plan->shape.rank; axis++)
        slot = put_divisor(slot, plan->shape.shape[axis]);
    const Stream *stream = plan->streams;
    slot = put_stream(slot, stream++);
    for (int i = 0; i < plan->node_count; i++) {
        const Node *node = plan->nodes[i];
        if (node->kind == NODE_SCALAR) {
            memcpy(slot, node->value, sizeof node->value);
            slot += node->type->size > sizeof *slot ? 2 : 1;
        } else if (node->kind != NODE_OPERATION) {
            slot = put_stream(slot, stream++);
        }
    }
    return (size_t)(slot - slots) * sizeof *slot;
}

static void bind_block(lua_State *L, PlanKernel *kernel, Command *command, Block *block) {
    size_t position = command->use_count++;
    command->uses[position] = (Use){block, position == 0};
    if (kernel->bound[position] == block->serial) return;
    check_status(L,
                 clSetKernelArg(kernel->handle, (cl_uint)position, sizeof(cl_mem), &block->memory),
                 "pass an array to a generated kernel");
    kernel->bound[position] = block->serial;
}

void plan_launch(lua_State *L, const Plan *plan, PlanKernel *kernel, Block *output,
                 const Settings *settings, int64_t items) {
    size_t group = (size_t)kernel->group, global = (size_t)divide_up(items, kernel->group) * group;
    Use uses[MAX_INPUTS + 1];
    Command command = {COMMAND_KERNEL,
                       plan->context->queue,
                       .name = plan->combine ? "array reduction" : "array expression",
                       .uses = uses,
                       .kernel = kernel->handle,
                       .grid = &(Grid){1, .has_group = true, .global = {global}, .group = {group}},
                       .listed = &kernel->listed,
                       .may_fault = plan->combine && plan->combine->may_fault};
    bind_block(L, kernel, &command, output);
    for (int i = 0; i < plan->node_count; i++) {
        Node *node = plan->nodes[i];
        node->was_fused = true;
        command.may_fault |= node->kind == NODE_OPERATION && node->rule->may_fault;
        if (node->kind == NODE_LEAF) bind_block(L, kernel, &command, node->block);
    }
    cl_uint position = (cl_uint)command.use_count;
    int64_t slots[8 + (MAX_INPUTS + 4) * (LAYOUT_AXES + 1)];
    check_status(
        L, clSetKernelArg(kernel->handle, position, pack_arguments(plan, settings, slots), slots),
        "pass sizes to a generated kernel");
    if (command.may_fault)
        check_status(L,
                     clSetKernelArg(kernel->handle, position + 1, sizeof(cl_mem),
                                    faults_argument(L, command.queue)),
                     "pass the record of faults to a generated kernel");
    submit(L, &command);
}
