#include "api/call.h"
#include "api/mailbox.h"
#include "base/options.h"

/* Names lie in the table itself, so that loading clua has no addresses to relocate for them. */
static const struct {
    char name[56];
    lua_Integer value;
} constants[] = {
#define CONSTANT(name) {#name, name},
#include "api_constants.inc"
#undef CONSTANT
};

/* core.api(): a table of the functions and constants. */
static int make_api(lua_State *L) {
    Mailbox *const *mailbox = mailbox_get(L);
    lua_createtable(L, 0, 2 * COUNT_OF(constants));
    for (size_t i = 0; i < COUNT_OF(constants); i++)
        set_integer_field(L, constants[i].name, constants[i].value);
    for (const Function *function = api_functions; function->name; function++) {
        push_api_function(L, function, mailbox);
        lua_setfield(L, -2, function->name);
    }
    pointer_add_functions(L);
    lua_pushcfunction(L, mailbox_poll);
    lua_setfield(L, -2, "poll");
    return 1;
}

/* The C type that a role stands for, up to typedefs and `const`. */
static void push_c_type(lua_State *L, const Signature *parameter) {
    static const char *const types[] = {
        [IN_UINT] = "cl_uint",
        [IN_INT] = "cl_int",
        [IN_SIZE] = "size_t",
        [IN_BITS] = "cl_ulong",
        [IN_BOOL] = "cl_uint",
        [IN_BLOCKING] = "cl_uint",
        [IN_HANDLE] = "%s",
        [IN_STRING] = "const char*",
        [IN_HANDLES] = "const %s*",
        [IN_SIZES] = "const size_t*",
        [IN_STRINGS] = "const char**",
        [IN_SHARED_LIST] = "void**",
        [IN_PROPERTIES] = "const cl_ulong*",
        [IN_FORMAT] = "const cl_image_format*",
        [IN_DESCRIPTOR] = "const cl_image_desc*",
        [IN_REGION] = "const void*",
        [IN_SOURCE] = "const void*",
        [IN_TARGET] = "void*",
        [IN_SHARED] = "void*",
        [IN_VALUE] = "const void*",
        [IN_CALLBACK] = "function",
        [IN_ANY] = "void*",
        [OUT_STATUS] = "cl_int*",
        [OUT_UINT] = "cl_uint*",
        [OUT_ULONG] = "cl_ulong*",
        [OUT_EVENT] = "cl_event*",
        [OUT_HANDLES] = "%s*",
        [OUT_FORMATS] = "cl_image_format*",
        [OUT_STATUSES] = "cl_int*",
    };
    lua_pushfstring(L, types[parameter->role], handle_type_names[parameter->kind]);
}

static void push_parameter(lua_State *L, const Function *function, const Signature *parameter) {
    lua_createtable(L, 0, 3);
    lua_pushstring(L, parameter->name);
    lua_setfield(L, -2, "name");
    push_c_type(L, parameter);
    lua_setfield(L, -2, "type");
    lua_pushstring(L,
                   parameter->sized_by ? function->parameters[parameter->sized_by - 1].name : NULL);
    lua_setfield(L, -2, "sized_by");
}

/* core.api_signatures(): for each function, its return type and a list of its parameters. */
static int list_signatures(lua_State *L) {
    lua_newtable(L);
    for (const Function *function = api_functions; function->name; function++) {
        lua_newtable(L);
        for (const Signature *parameter = function->parameters; parameter->name; parameter++) {
            push_parameter(L, function, parameter);
            lua_rawseti(L, -2, parameter - function->parameters + 1);
        }
        lua_pushstring(L, function->returns == STATUS    ? "cl_int"
                          : function->returns == NOTHING ? "void"
                          : function->kind == PLATFORM   ? "void*"
                                                         : handle_type_names[function->kind]);
        lua_setfield(L, -2, "returns");
        lua_setfield(L, -2, function->name);
    }
    return 1;
}

static int name_status(lua_State *L) {
    lua_pushstring(L, status_name((cl_int)check_integer(L, 1, "a status")));
    return 1;
}

void open_api(lua_State *L) {
    class_register(L, &handle_class);
    class_register(L, &pointer_class);
    class_register(L, &mailbox_class);
    luaL_setfuncs(L,
                  (const luaL_Reg[]){{"api", make_api},
                                     {"status_name", name_status},
                                     {"api_signatures", list_signatures},
                                     {0}},
                  0);
    crossing_open(L);
}
