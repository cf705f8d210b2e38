#include "base/signature.h"

#include <limits.h>
#include <string.h>

#include "base/modules.h"
#include "base/options.h"

/* The upvalues of a guard. A C target runs in the guard's own frame, and so finds copies of its
 * upvalues in the first places. */
enum { MOST_COPIED = 3, SIGNATURE, TARGET, OWNER, NAME, RECEIVERS, ENTRY, UPVALUES = ENTRY };

/* What each call needs of its entry. Positions are stack indices. */
typedef struct Signature {
    lua_CFunction direct; /* NULL where the target needs a frame of its own */
    bool is_object;       /* the target is called through __call, which takes it first */
    int receivers;        /* the leading arguments that the user does not count, such as self */
    int last;             /* INT_MAX where there is no limit */
    unsigned ruled;       /* a bit for each position that has a rule */
    unsigned lists; /* those of them whose rule says only that a table is a list, as for a shape */
} Signature;

static const char *guarded_name(lua_State *L) { return lua_tostring(L, lua_upvalueindex(NAME)); }

/* Where a value was found, for messages: an argument, or an option within one. */
typedef struct Place {
    const struct Place *outer; /* NULL for an argument */
    const char *name;
} Place;

static const char *push_place(lua_State *L, const Place *place) {
    return lua_pushfstring(L, place->outer ? "option %s" : "%s", place->name);
}

/* Whether `kinds`, as in "string|number", has this one. */
static bool has_kind(const char *kinds, const char *kind) {
    size_t length = strlen(kind);
    for (const char *at = kinds; (at = strstr(at, kind)); at += length)
        if ((at == kinds || at[-1] == '|') && (at[length] == '|' || !at[length])) return true;
    return false;
}

/* The class of a clua object, which may be a table; else NULL. */
static const char *class_name(lua_State *L, int value) {
    static const char prefix[] = "clua.";
    int top = lua_gettop(L);
    const char *name =
        luaL_getmetafield(L, value, "__name") == LUA_TSTRING ? lua_tostring(L, -1) : "";
    lua_settop(L, top); /* the metatable keeps the string */
    return strncmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : NULL;
}

static void refuse_kind(lua_State *L, int value, const char *kinds, const Place *place) {
    const char *what = push_place(L, place);
    lua_pushvalue(L, value);
    lua_pushstring(L, kinds);
    lua_pushfstring(L, "%s: %s", guarded_name(L), what);
    module_call(L, "clua.check", "refuse_kind", 3, 0);
}

static void refuse_option(lua_State *L, int key, int options, const Place *place) {
    lua_pushfstring(L, place->outer ? "%s, in %s" : "%s", guarded_name(L), place->name);
    lua_pushvalue(L, key);
    lua_pushvalue(L, options);
    module_call(L, "clua.check", "refuse_option", 3, 0);
}

static void check_list(lua_State *L, int table, const Place *place) {
    if (!list_find_stray_key(L, table, 0)) return;
    const char *given = describe_value(L, -2);
    fail(L, "%s: %s must be a list, but has the key %s", guarded_name(L), push_place(L, place),
         given);
}

/* Checks a value by the rule on top of the stack. It recurses only as deep as the rules nest. */
static void check_value(lua_State *L, int value, const Place *place) {
    const int rule = lua_gettop(L), options = rule + 3, key = rule + 5;
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    const char *kinds = lua_getfield(L, rule, "kinds") == LUA_TSTRING ? lua_tostring(L, -1) : NULL;
    const char *class = kinds ? class_name(L, value) : NULL;
    if (class && has_kind(kinds, class)) return;
    if (kinds && !has_kind(kinds, luaL_typename(L, value))) refuse_kind(L, value, kinds, place);
    if (!lua_istable(L, value)) return;

    bool may_be_list = lua_getfield(L, rule, "list") != LUA_TNIL;
    bool has_options = lua_getfield(L, rule, "options") != LUA_TNIL;
    bool is_mixed = lua_getfield(L, rule, "mixed") != LUA_TNIL;
    lua_Unsigned length = lua_rawlen(L, value);
    if (may_be_list && (length > 0 || !has_options)) return check_list(L, value, place);
    if (!has_options) return;
    for (lua_pushnil(L); lua_next(L, value); lua_settop(L, key)) {
        if (is_mixed && list_has_entry(L, length)) continue;
        lua_pushvalue(L, key);
        if (lua_rawget(L, options) == LUA_TNIL) refuse_option(L, key, options, place);
        check_value(L, key + 1, &(Place){place, lua_tostring(L, key)});
    }
}

static void check_argument(lua_State *L, const Signature *signature, int index) {
    /* Shapes are frequent, and reading their rule would take longer than checking them. */
    if (signature->lists & 1U << index &&
        (!lua_istable(L, index) || !list_find_stray_key(L, index, 0)))
        return;
    int top = lua_gettop(L), position = index - signature->receivers;
    lua_rawgeti(L, lua_upvalueindex(ENTRY), position);
    Place place = {.name = lua_tostring(L, -1)};
    lua_getfield(L, lua_upvalueindex(ENTRY), "rules");
    lua_rawgeti(L, -1, position);
    check_value(L, index, &place);
    lua_settop(L, top);
}

static void drop_trailing_nils(lua_State *L, const Signature *signature) {
    int top = lua_gettop(L);
    while (top > signature->last && lua_isnil(L, top)) top--;
    lua_settop(L, top);
    if (top == signature->last) return;
    lua_pushvalue(L, lua_upvalueindex(NAME));
    lua_pushvalue(L, lua_upvalueindex(ENTRY));
    lua_pushinteger(L, top - signature->receivers);
    module_call(L, "clua.check", "refuse_surplus", 3, 0);
}

/* The C function that calling the target comes to, with its upvalues copied; else NULL. */
static lua_CFunction adopt_target(lua_State *L) {
    if (luaL_getmetafield(L, lua_upvalueindex(TARGET), "__call") == LUA_TNIL)
        lua_pushvalue(L, lua_upvalueindex(TARGET));
    if (!lua_iscfunction(L, -1) || lua_getupvalue(L, -1, MOST_COPIED + 1)) return NULL;
    for (int i = 1; lua_getupvalue(L, -1, i); i++) lua_replace(L, lua_upvalueindex(i));
    return lua_tocfunction(L, -1);
}

static void read_entry(lua_State *L, Signature *signature) {
    int entry = lua_gettop(L), count = (int)lua_rawlen(L, entry);
    lua_copy(L, entry, lua_upvalueindex(ENTRY));
    if (lua_getfield(L, entry, "variadic") == LUA_TNIL)
        signature->last = signature->receivers + count;
    if (lua_getfield(L, entry, "rules") == LUA_TNIL) return;
    int rules = lua_gettop(L);
    for (int position = 1; position <= count; position++, lua_settop(L, rules)) {
        if (lua_rawgeti(L, rules, position) == LUA_TNIL) continue;
        unsigned bit = 1U << (signature->receivers + position);
        signature->ruled |= bit;
        if (lua_getfield(L, -1, "kinds") == LUA_TNIL) signature->lists |= bit;
    }
}

/* Waits for the first call, so that `require "clua"` need not load the signatures. */
static const Signature *prepare(lua_State *L) {
    int top = lua_gettop(L);
    Signature *signature = push_scratch(L, sizeof *signature);
    *signature = (Signature){.receivers = (int)lua_tointeger(L, lua_upvalueindex(RECEIVERS)),
                             .last = INT_MAX};
    signature->direct = adopt_target(L);
    signature->is_object = !lua_isfunction(L, lua_upvalueindex(TARGET));
    module_push(L, "clua.signatures");
    /* The methods of internal classes have no entry. A spec finds any public name without one. */
    if (lua_getfield(L, -1, lua_tostring(L, lua_upvalueindex(OWNER))) == LUA_TTABLE &&
        lua_getfield(L, -1, guarded_name(L)) == LUA_TTABLE)
        read_entry(L, signature);
    lua_copy(L, top + 1, lua_upvalueindex(SIGNATURE));
    lua_settop(L, top);
    return signature;
}

static int return_all(lua_State *L, int status, lua_KContext context) {
    (void)status;
    (void)context;
    return lua_gettop(L);
}

static int guard(lua_State *L) {
    const Signature *signature = lua_touserdata(L, lua_upvalueindex(SIGNATURE));
    if (!signature) signature = prepare(L);
    int top = lua_gettop(L);
    if (top > signature->last) drop_trailing_nils(L, signature);
    for (unsigned ruled = signature->ruled; ruled; ruled &= ruled - 1) {
        int index = __builtin_ctz(ruled);
        if (index <= top && !lua_isnil(L, index)) check_argument(L, signature, index);
    }
    if (signature->direct && !signature->is_object) return signature->direct(L);
    lua_pushvalue(L, lua_upvalueindex(TARGET));
    lua_insert(L, 1);
    if (signature->direct) return signature->direct(L);
    lua_callk(L, lua_gettop(L) - 1, LUA_MULTRET, 0, return_all);
    return lua_gettop(L);
}

/* The parameters are stack indices. */
static void push_guard(lua_State *L, int target, int owner, int name, int receivers) {
    lua_settop(L, lua_gettop(L) + SIGNATURE);
    lua_pushvalue(L, target);
    lua_pushvalue(L, owner);
    lua_pushvalue(L, name);
    lua_pushvalue(L, receivers);
    lua_pushnil(L);
    lua_pushcclosure(L, guard, UPVALUES);
}

/* core.guard(target, owner, name, receivers): the guard for the entry signatures[owner][name]. */
static int guard_one(lua_State *L) {
    luaL_checktype(L, 2, LUA_TSTRING);
    luaL_checktype(L, 3, LUA_TSTRING);
    luaL_checkinteger(L, 4);
    push_guard(L, 1, 2, 3, 4);
    return 1;
}

/* core.guard_all(members, owner, receivers): replaces each function of a table with its guard.
 * Among methods that goes for ufuncs too. */
static int guard_all(lua_State *L) {
    enum { MEMBERS = 1, KEY = 4, VALUE };
    luaL_checktype(L, MEMBERS, LUA_TTABLE);
    luaL_checktype(L, 2, LUA_TSTRING);
    bool are_methods = luaL_checkinteger(L, 3) > 0;
    lua_settop(L, 3);
    for (lua_pushnil(L); lua_next(L, MEMBERS); lua_settop(L, KEY)) {
        if (!are_methods && !lua_isfunction(L, VALUE)) continue;
        lua_pushvalue(L, KEY);
        push_guard(L, VALUE, 2, KEY, 3);
        lua_rawset(L, MEMBERS);
    }
    return 0;
}

/* core.is_guard(value): whether it is a public function of clua. */
static int is_guard(lua_State *L) {
    lua_pushboolean(L, lua_tocfunction(L, 1) == guard);
    return 1;
}

void signature_open(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"guard", guard_one}, {"guard_all", guard_all}, {"is_guard", is_guard}, {0}};
    luaL_setfuncs(L, functions, 0);
}
