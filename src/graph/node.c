#include "graph/node.h"

#include "base/value.h"
#include "graph/spares.h"

_Static_assert(sizeof(Node) <= SPARE_SIZE && sizeof(Storage) <= SPARE_SIZE, "both are spares");

Node *node_create(lua_State *L, NodeKind kind, const Type *type) {
    Node *node = spare_take(L, sizeof *node);
    node->references = 1;
    node->kind = kind;
    node->type = type;
    node->weight = kind == NODE_OPERATION ? (Weight){.operations = 1} : (Weight){.inputs = 1};
    return node;
}

static void release_parts(Node *node) {
    storage_remove_reader(node);
    block_release(node->block);
    for (int i = 0; i < MAX_OPERANDS && node->operands[i]; i++) {
        node_release(node->operands[i]);
        node->operands[i] = NULL;
    }
}

void node_release(Node *node) {
    if (!node || --node->references > 0) return;
    release_parts(node);
    spare_return(node);
}

void node_become_leaf(Node *node, Block *block) {
    block_retain(block);
    release_parts(node);
    node->kind = NODE_LEAF;
    node->may_fault = false;
    node->block = block;
    node->weight = (Weight){.inputs = 1};
    layout_make_dense(&node->layout);
}

/* Fusing a node a second time, or under a broadcast, would repeat its work; a loop that keeps
 * extending an expression that it also reads would even need a new kernel each time round. */
Node *node_fusable(const Array *array, int64_t size) {
    Node *node = array->storage->pending;
    bool as_is = node && node->type == array->type && layout_equal(&node->layout, &array->layout);
    return as_is && !node->was_fused && layout_size(&node->layout) == size ? node : NULL;
}

void node_from_array(lua_State *L, const Array *array, int64_t size, Node **owner) {
    Node *pending = node_fusable(array, size);
    if (pending) {
        *owner = node_retain(pending);
        return;
    }
    if (array->storage->access == CL_MEM_WRITE_ONLY)
        fail(L, "the device cannot read a write_only buffer");
    Block *block = storage_read(L, array->storage);
    block_require_unmapped(L, block);
    Node *leaf = *owner = node_create(L, NODE_LEAF, array->type);
    leaf->layout = array->layout;
    leaf->block = block_retain(block);
    storage_add_reader(array->storage, leaf);
}

void node_from_value(lua_State *L, int index, const Type *type, Node **owner) {
    *owner = node_create(L, NODE_SCALAR, type);
    if (value_store(L, index, type, (*owner)->value)) fail_with_top(L);
}

typedef struct Holder {
    Object object;
    Node *node;
} Holder;

static void release_holder(void *object) { node_release(((Holder *)object)->node); }

const Class holder_class = {.name = "clua.expression", .release = release_holder};

Node **node_push_holder(lua_State *L) {
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    return &((Holder *)object_push(L, &holder_class, sizeof(Holder), 0))->node;
}
