#include "graph/node.h"

#include "base/value.h"
#include "graph/free_list.h"

_Static_assert(sizeof(Node) <= RECORD_SIZE, "nodes come from the free list");

Node *node_create(lua_State *L, NodeKind kind, const Type *type) {
    Node *node = free_list_take(L, sizeof *node);
    node->references = 1;
    node->kind = kind;
    node->type = type;
    node->weight = kind == NODE_OPERATION ? (Weight){.operations = 1} : (Weight){.inputs = 1};
    return node;
}

void node_list_reader(Node *leaf, Node **readers) {
    leaf->next_reader = *readers;
    if (*readers) (*readers)->listed_at = &leaf->next_reader;
    leaf->listed_at = readers;
    *readers = leaf;
}

void node_unlist_reader(Node *leaf) {
    if (!leaf->listed_at) return;
    *leaf->listed_at = leaf->next_reader;
    if (leaf->next_reader) leaf->next_reader->listed_at = leaf->listed_at;
    leaf->listed_at = NULL;
}

static void release_parts(Node *node) {
    node_unlist_reader(node);
    block_release(node->block);
    for (int i = 0; i < MAX_OPERANDS && node->operands[i]; i++) {
        node_release(node->operands[i]);
        node->operands[i] = NULL;
    }
}

void node_release(Node *node) {
    if (!node || --node->references > 0) return;
    release_parts(node);
    free_list_return(node);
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
