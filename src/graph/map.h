/* Running an element-wise expression. */
#pragma once

#include "graph/node.h"

/* Writes the root's values, as `type`, to the layout `target` of a block that no leaf reads. */
void map_into(lua_State *L, Node *root, Block *block, const Type *type, const Layout *target);

/* Turns the node, which the caller keeps alive, into a leaf of a block of its own. */
void node_compute(lua_State *L, Context *context, Node *node);

/* Pushes the OpenCL C that would compute the node. */
void map_push_source(lua_State *L, Context *context, Node *node);
