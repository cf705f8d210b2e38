/* Nested Lua tables to and from row-major bytes. Only raw access, so no user code runs. */
#pragma once

#include "graph/array.h"

/* How a table is read as elements of some type. */
typedef struct TableForm {
    Layout nesting;    /* the lengths of its levels */
    const Type *entry; /* the type of the values below them */
    Layout shape;      /* of the elements; differs where lanes are listed flat */
} TableForm;

/* bool, int, long, `real` or its complex type: the first that holds every value. */
const Type *table_infer_type(lua_State *L, int index, const Type *real);

/* Whether the float type holds each entry of a table of integers as it is. */
bool table_fits_exactly(lua_State *L, int index, const Type *real);

/* `subject` starts each error message, and may be empty. A value that is no list has shape {}. */
void table_read_form(lua_State *L, int index, const Type *type, const char *subject,
                     TableForm *form);
void table_store(lua_State *L, int index, const TableForm *form, const char *subject, char *target);

/* Writes the entries that differ between `before` and `after` to the table. */
void table_update(lua_State *L, int index, const TableForm *form, const char *before,
                  const char *after);

/* The float type that table_update last wrote to this table, or NULL. */
const Type *table_updated_type(lua_State *L, int index);

/* With no type, infers one. */
Array *array_push_from_table(lua_State *L, int index, Context *context, const Type *type);
