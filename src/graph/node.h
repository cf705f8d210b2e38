/* The graph of an expression that has not been computed yet. */
#pragma once

#include "base/types.h"
#include "graph/layout.h"
#include "runtime/pool.h"

enum { MAX_OPERANDS = 12 };

/* One operator for one set of types. clua.codegen.rules holds its code under the same id. */
typedef struct Rule {
    Object object;
    int id;
    int operand_count;
    const Type *result;
    const Type *operands[MAX_OPERANDS];
    bool gathers[MAX_OPERANDS]; /* the operand is a dense array that the code indexes itself */
    bool may_fault;
    bool takes_site; /* its last operand is the site of a fault at the line that applies it */
} Rule;

extern const Class rule_class;

typedef enum NodeKind {
    NODE_LEAF,  /* elements of a block */
    NODE_INDEX, /* like a leaf, but each element is its own offset */
    NODE_SCALAR,
    NODE_OPERATION,
} NodeKind;

/* How much an expression holds. A shared node counts once for each use. */
typedef struct Weight {
    int operations, inputs;
} Weight;

typedef struct Node {
    int references;
    NodeKind kind;
    bool was_fused; /* some kernel has already computed it on the way to something else */
    bool may_fault; /* its own rule can, or that of an operation below it */
    const Type *type;
    Weight weight;
    Layout layout; /* an operation only uses the shape, which all operations below it share */
    Block *block;
    struct Node *next_reader, **listed_at; /* among the leaves that read a storage as it is now */
    _Alignas(8) char value[16];
    const Rule *rule;
    struct Node *operands[MAX_OPERANDS];
} Node;

Node *node_create(lua_State *L, NodeKind kind, const Type *type);

static inline Node *node_retain(Node *node) {
    node->references++;
    return node;
}
void node_release(Node *node);

void node_list_reader(Node *leaf, Node **readers);
void node_unlist_reader(Node *leaf);

/* Stores a new scalar in `*owner`, converted from the Lua value. */
void node_from_value(lua_State *L, int index, const Type *type, Node **owner);

/* Turns the node into a leaf of `block`, which holds its values in row-major order. */
void node_become_leaf(Node *node, Block *block);

/* Pushes an object that owns one reference, so that errors cannot leak it. */
Node **node_push_holder(lua_State *L);
extern const Class holder_class;
