#include "graph/table.h"

#include "base/options.h"
#include "base/value.h"
#include "graph/members.h"

static const char updated_key;

/* Unlike a struct or a complex number. An empty table is an empty list. */
static bool is_list(lua_State *L, int index) {
    index = lua_absindex(L, index);
    if (!lua_istable(L, index) || value_is_complex(L, index)) return false;
    if (lua_rawlen(L, index) > 0) return true;
    lua_pushnil(L);
    if (!lua_next(L, index)) return true;
    lua_pop(L, 2);
    return false;
}

/* Follows first entries down, and returns the Lua type of the one at the bottom. */
static int read_nesting(lua_State *L, int index, const char *subject, Layout *nesting) {
    *nesting = (Layout){0};
    luaL_checkstack(L, LUA_MINSTACK + LAYOUT_AXES, NULL);
    lua_pushvalue(L, index);
    while (is_list(L, -1)) {
        if (nesting->rank == LAYOUT_AXES)
            fail(L, "%san array has at most %d dimensions", subject, MAX_RANK);
        layout_add_axis(nesting, (int64_t)lua_rawlen(L, -1), 0);
        lua_rawgeti(L, -1, 1);
        lua_remove(L, -2);
    }
    int bottom = lua_type(L, -1);
    lua_pop(L, 1);
    layout_check_size(L, nesting);
    /* Rows may be one table many times over, so a small table can describe an endless walk. */
    if (layout_size(nesting) > (int64_t)1 << 32)
        fail(L, "%sa table of shape %s is too large", subject, layout_describe(L, nesting));
    return bottom;
}

enum {
    SAW_BOOLEAN = 1,
    SAW_INT = 2,
    SAW_LONG = 4,
    SAW_PAST_HALF = 8, /* an integer that is too large for that type to hold all its neighbours */
    SAW_PAST_FLOAT = 16,
    SAW_FLOAT = 32,
    SAW_COMPLEX = 64
};

static unsigned classify_top(lua_State *L, int lua_kind) {
    if (lua_kind == LUA_TNUMBER) {
        if (!lua_isinteger(L, -1)) return SAW_FLOAT;
        lua_Integer value = lua_tointeger(L, -1);
        if (value >= -2048 && value <= 2048) return SAW_INT;
        if (value >= -(1 << 24) && value <= 1 << 24) return SAW_INT | SAW_PAST_HALF;
        return (value == (int32_t)value ? SAW_INT : SAW_LONG) | SAW_PAST_HALF | SAW_PAST_FLOAT;
    }
    if (lua_kind == LUA_TBOOLEAN) return SAW_BOOLEAN;
    return value_is_complex(L, -1) ? SAW_COMPLEX : 0;
}

/* Stops at the first value that is neither an integer nor a boolean: that one settles the type. */
static unsigned classify_entries(lua_State *L, const Layout *nesting, int level) {
    unsigned seen = 0;
    for (int64_t i = 1; i <= nesting->shape[level] && seen < SAW_FLOAT; i++) {
        int lua_kind = lua_rawgeti(L, -1, i);
        bool deeper = lua_kind == LUA_TTABLE && level + 1 < nesting->rank;
        seen |= deeper ? classify_entries(L, nesting, level + 1) : classify_top(L, lua_kind);
        lua_pop(L, 1);
    }
    return seen;
}

static unsigned classify(lua_State *L, int index) {
    Layout nesting;
    read_nesting(L, index, "", &nesting);
    lua_pushvalue(L, index);
    unsigned seen =
        nesting.rank ? classify_entries(L, &nesting, 0) : classify_top(L, lua_type(L, -1));
    lua_pop(L, 1);
    return seen;
}

bool table_fits_exactly(lua_State *L, int index, const Type *real) {
    static const unsigned too_large[TYPE_COUNT] = {
        [TYPE_HALF] = SAW_PAST_HALF, [TYPE_FLOAT] = SAW_PAST_FLOAT, [TYPE_DOUBLE] = SAW_LONG};
    return !(classify(L, index) & too_large[real->scalar]);
}

const Type *table_infer_type(lua_State *L, int index, const Type *real) {
    unsigned seen = classify(L, index);
    if (seen & SAW_COMPLEX)
        return &basic_types[real->scalar == TYPE_DOUBLE ? TYPE_CDOUBLE : TYPE_CFLOAT];
    if (seen & SAW_FLOAT || !seen) return real;
    if (seen == SAW_BOOLEAN) return &basic_types[TYPE_BOOL];
    return &basic_types[seen & SAW_LONG ? TYPE_LONG : TYPE_INT];
}

void table_read_form(lua_State *L, int index, const Type *type, const char *subject,
                     TableForm *form) {
    Layout *nesting = &form->nesting;
    bool ends_in_numbers =
        read_nesting(L, index, subject, nesting) == LUA_TNUMBER && nesting->rank > 0;
    bool has_lanes = type->lanes > 1 && ends_in_numbers;
    int last = nesting->rank - 1;
    if (has_lanes && last > 0 && nesting->shape[last] == type->lanes) {
        nesting->rank--;
        has_lanes = false;
    }
    if (type->is_partial && last > 0 && nesting->shape[last] == 0)
        nesting->rank--; /* the first struct has all its fields left out */
    form->entry = type;
    form->shape = *nesting;
    if (has_lanes && !type->is_complex) {
        if (type->lanes == 3)
            fail(
                L,
                "%sflat data does not fit %s, which is padded to four lanes: give {{x, y, z}, ...}",
                subject, type->name);
        if (nesting->shape[last] % type->lanes != 0)
            fail(L, "%s%lld numbers are no whole count of %s", subject,
                 (long long)nesting->shape[last], type->name);
        form->entry = lane_type(type);
        form->shape.shape[last] /= type->lanes;
    }
    if (form->shape.rank > MAX_RANK)
        fail(L, "%san array has at most %d dimensions", subject, MAX_RANK);
}

typedef struct Walk {
    const TableForm *form;
    const char *subject;
    Layout position;
    char *target;
} Walk;

static _Noreturn void refuse_entry(lua_State *L, Walk *walk, int depth, const char *problem) {
    walk->position.rank = depth;
    if (depth == 0) fail(L, "%s%s", walk->subject, problem);
    if (depth == 1)
        fail(L, "%selement %lld: %s", walk->subject, (long long)walk->position.shape[0], problem);
    fail(L, "%selement %s: %s", walk->subject, layout_describe(L, &walk->position), problem);
}

static void store_level(lua_State *L, Walk *walk, int level) {
    int64_t length = walk->form->nesting.shape[level];
    if (!lua_istable(L, -1))
        refuse_entry(L, walk, level,
                     lua_pushfstring(L, "expected a list of %I, got %s", (lua_Integer)length,
                                     describe_value(L, -1)));
    if ((int64_t)lua_rawlen(L, -1) != length)
        refuse_entry(L, walk, level,
                     lua_pushfstring(L, "rows differ in length: expected %I, got %I",
                                     (lua_Integer)length, (lua_Integer)lua_rawlen(L, -1)));
    /* Other keys follow the last position of a list, so the elements need not be walked twice. */
    if (list_find_stray_key(L, lua_gettop(L), length))
        refuse_entry(
            L, walk, level,
            lua_pushfstring(L, "expected a list, but it has the key %s", describe_value(L, -2)));
    const Type *entry = walk->form->entry;
    bool deeper = level + 1 < walk->form->nesting.rank;
    int list = lua_gettop(L);
    for (int64_t i = 1; i <= length; i++) {
        int lua_kind = lua_rawgeti(L, list, i);
        walk->position.shape[level] = i;
        if (deeper) {
            store_level(L, walk, level + 1);
        } else {
            const char *problem = value_store_typed(L, list + 1, lua_kind, entry, walk->target);
            if (problem) refuse_entry(L, walk, level + 1, problem);
            walk->target += entry->size;
        }
        lua_settop(L, list);
    }
}

void table_store(lua_State *L, int index, const TableForm *form, const char *subject,
                 char *target) {
    Walk walk = {.form = form, .subject = subject, .target = target};
    lua_pushvalue(L, index);
    if (form->nesting.rank > 0) store_level(L, &walk, 0);
    else if (value_store(L, lua_gettop(L), form->entry, target))
        refuse_entry(L, &walk, 0, lua_tostring(L, -1));
    lua_pop(L, 1);
}

Array *array_push_from_table(lua_State *L, int index, Context *context, const Type *type) {
    index = lua_absindex(L, index);
    if (!type)
        type = table_infer_type(L, index,
                                &basic_types[context->double_precision ? TYPE_DOUBLE : TYPE_FLOAT]);
    TableForm form;
    table_read_form(L, index, type, "", &form);
    Array *array = array_push(L, context, type, &form.shape);
    table_store(L, index, &form, "", array_host(L, array, HOST_OVERWRITE));
    return array;
}

typedef struct Change {
    const char *before, *after;
} Change;

static void update_fields(lua_State *L, const Type *type, Change change);

/* The table is on top and the key above it is popped. Entries that are tables change in place. */
static void update_entry(lua_State *L, const Type *type, size_t count, Change change) {
    if (memcmp(change.before, change.after, type->size * max_size(count, 1)) == 0) {
        lua_pop(L, 1);
        return;
    }
    luaL_checkstack(L, 4, NULL);
    lua_pushvalue(L, -1);
    bool is_table = lua_rawget(L, -3) == LUA_TTABLE;
    if (is_table && count) {
        for (size_t i = 0; i < count; i++) {
            lua_pushinteger(L, (lua_Integer)i + 1);
            update_entry(L, type, 0,
                         (Change){change.before + i * type->size, change.after + i * type->size});
        }
    } else if (is_table && type->kind == KIND_STRUCT) {
        update_fields(L, type, change);
    } else {
        lua_pop(L, 1);
        field_push(L, &(Field){.type = type, .count = count}, change.after);
    }
    lua_rawset(L, -3);
}

static void update_fields(lua_State *L, const Type *type, Change change) {
    for (const Field *field = type->fields; field < type->fields + type->field_count; field++) {
        lua_pushstring(L, field->name);
        update_entry(L, field->type, field->count,
                     (Change){change.before + field->offset, change.after + field->offset});
    }
}

/* A row or a struct that stands in several places has room for the outcome of only one. `seen` is
 * the index of a table with the first outcome of each. */
static void require_one_outcome(lua_State *L, int seen, const char *outcome, size_t size) {
    lua_pushvalue(L, -1);
    if (lua_rawget(L, seen) != LUA_TNIL && memcmp(lua_touserdata(L, -1), outcome, size) != 0)
        fail(L, "a table holds the same row twice, and the kernel left different values in the two "
                "places: give each place a row of its own");
    lua_copy(L, -2, -1);
    lua_pushlightuserdata(L, (void *)outcome);
    lua_rawset(L, seen);
}

static Change update_level(lua_State *L, const TableForm *form, int seen, int level,
                           Change change) {
    bool has_rows = level + 1 < form->nesting.rank;
    for (int64_t i = 1; i <= form->nesting.shape[level]; i++) {
        const char *outcome = change.after;
        if (!has_rows) {
            lua_pushinteger(L, i);
            update_entry(L, form->entry, 0, change);
            change.before += form->entry->size;
            change.after += form->entry->size;
            if (form->entry->kind != KIND_STRUCT) continue;
        }
        if (lua_rawgeti(L, -1, i) == LUA_TTABLE) {
            if (has_rows) change = update_level(L, form, seen, level + 1, change);
            require_one_outcome(L, seen, outcome, (size_t)(change.after - outcome));
        }
        lua_pop(L, 1);
    }
    return change;
}

void table_update(lua_State *L, int index, const TableForm *form, const char *before,
                  const char *after) {
    luaL_checkstack(L, LUA_MINSTACK + LAYOUT_AXES, NULL);
    lua_newtable(L);
    int seen = lua_gettop(L);
    lua_pushvalue(L, index);
    if (form->nesting.rank > 0) update_level(L, form, seen, 0, (Change){before, after});
    else update_fields(L, form->entry, (Change){before, after});
    push_weak_table(L, &updated_key, "k");
    lua_insert(L, -2);
    lua_pushlightuserdata(L,
                          form->entry->kind == KIND_FLOAT ? (void *)lane_type(form->entry) : NULL);
    lua_rawset(L, -3);
    lua_pop(L, 2);
}

/* core.update_table(table, before, after): table_update for two dense arrays of the table's form.
 */
static int update_from_arrays(lua_State *L) {
    const Array *before = array_check(L, 2), *after = array_check(L, 3);
    TableForm form;
    table_read_form(L, 1, after->type, "", &form);
    if (!layout_same_shape(&form.shape, &after->layout))
        fail(L, "a table has changed its shape during the launch");
    table_update(L, 1, &form, array_host(L, before, HOST_READ), array_host(L, after, HOST_READ));
    return 0;
}

void table_open(lua_State *L) {
    lua_pushcfunction(L, update_from_arrays);
    lua_setfield(L, -2, "update_table");
}

const Type *table_updated_type(lua_State *L, int index) {
    push_weak_table(L, &updated_key, "k");
    lua_pushvalue(L, index);
    lua_rawget(L, -2);
    const Type *type = lua_touserdata(L, -1);
    lua_pop(L, 2);
    return type;
}

static void push_level(lua_State *L, const Array *array, int axis, const char *source) {
    int64_t length = array->layout.shape[axis],
            step = array->layout.stride[axis] * (int64_t)array->type->size;
    bool deeper = axis + 1 < array->layout.rank;
    lua_createtable(L, (int)length, 0);
    for (int64_t i = 0; i < length; i++) {
        if (deeper) push_level(L, array, axis + 1, source + i * step);
        else value_push(L, array->type, source + i * step);
        lua_rawseti(L, -2, i + 1);
    }
}

int array_totable(lua_State *L) {
    const Array *array = array_check(L, 1);
    int64_t entries = 1;
    for (int axis = 0; axis < array->layout.rank && entries; axis++) {
        entries *= array->layout.shape[axis];
        if (entries > INT32_MAX)
            fail(L, "shape %s is too large for a table: the limit is 2^31 - 1 entries",
                 layout_describe(L, &array->layout));
    }
    const char *source = array_host(L, array, HOST_READ);
    if (array->layout.rank == 0) value_push(L, array->type, source);
    else push_level(L, array, 0, source);
    return 1;
}
