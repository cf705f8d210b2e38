/* The Lua-facing functions of arrays, by the file that defines them. */
#pragma once

#include "graph/array.h"

/* members.c: arrays and buffers share the first four. */
int memory_bytes(lua_State *L);
int memory_map(lua_State *L);
int memory_context(lua_State *L);
int memory_queue(lua_State *L);
void members_open(lua_State *L);

/* index.c */
int array_index(lua_State *L);
int array_new_index(lua_State *L);
int array_length(lua_State *L);
int array_item(lua_State *L);

/* view.c */
int array_reshape(lua_State *L);
int array_transpose(lua_State *L);
int array_broadcast(lua_State *L);
int memory_view(lua_State *L);
void view_open(lua_State *L);

/* Pushes the same bytes as unsigned integers, with a last axis for the words of one element. */
Array *array_push_words(lua_State *L, const Array *array);

/* assign.c */
int array_assign(lua_State *L);
int array_copy(lua_State *L);

/* Writes the number, table or array at `index` to all of `target`. */
void assign_value(lua_State *L, const Array *target, int index);

/* The same for what a script assigns, where a boolean is most likely a mistaken `==`. */
void assign_users_value(lua_State *L, const Array *target, int index);

/* Pushes a dense copy. */
Array *array_push_copy(lua_State *L, const Array *array);

/* table.c */
int array_totable(lua_State *L);
void table_open(lua_State *L);

void construct_open(lua_State *L);
void buffer_open(lua_State *L);
void compare_open(lua_State *L);
void ufunc_open(lua_State *L);
void reduce_open(lua_State *L);
