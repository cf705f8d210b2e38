/* A Lua module with what the specs of values cannot get from Lua or from the device. */
#include <complex.h>
#include <string.h>

#include "image/colour.h"

typedef long double complex Wide;

static Wide wide_mul(Wide a, Wide b) { return a * b; }
static Wide wide_div(Wide a, Wide b) { return a / b; }
static Wide wide_abs(Wide a) { return cabsl(a); }
static Wide wide_arg(Wide a) { return cargl(a); }

static const struct {
    const char *name;
    Wide (*unary)(Wide);
    Wide (*binary)(Wide, Wide);
} functions[] = {
    {"mul", NULL, wide_mul}, {"div", NULL, wide_div}, {"pow", NULL, cpowl}, {"abs", wide_abs, NULL},
    {"arg", wide_arg, NULL}, {"exp", cexpl, NULL},    {"log", clogl, NULL}, {"sqrt", csqrtl, NULL},
    {"sin", csinl, NULL},    {"cos", ccosl, NULL},    {"tan", ctanl, NULL}, {"sinh", csinhl, NULL},
    {"cosh", ccoshl, NULL},  {"tanh", ctanhl, NULL},
};

static Wide check_complex(lua_State *L, int index) {
    union {
        long double parts[2];
        Wide whole;
    } number = {{luaL_checknumber(L, index), luaL_checknumber(L, index + 1)}};
    return number.whole;
}

/* complex(name, x, y [, x, y]): the parts of the C library's result, computed in long double. */
static int evaluate(lua_State *L) {
    const char *name = luaL_checkstring(L, 1);
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        if (strcmp(functions[i].name, name) != 0) continue;
        Wide a = check_complex(L, 2);
        Wide result = functions[i].unary ? functions[i].unary(a)
                                         : functions[i].binary(a, check_complex(L, 4));
        lua_pushnumber(L, (double)creall(result));
        lua_pushnumber(L, (double)cimagl(result));
        return 2;
    }
    return luaL_error(L, "no complex function %s", name);
}

/* pixel(order, channel_type, r, g, b, a): clua's bytes for a format that the device may lack. */
static int pixel(lua_State *L) {
    const ChannelOrder *order = channel_orders;
    const ChannelType *type = channel_types;
    while (order->name && strcmp(order->name, luaL_checkstring(L, 1)) != 0) order++;
    while (type->name && strcmp(type->name, luaL_checkstring(L, 2)) != 0) type++;
    if (!order->name || !type->name) return luaL_error(L, "no such format");
    Colour colour;
    for (int i = 0; i < 4; i++) colour.real[i] = (float)luaL_checknumber(L, 3 + i);
    char bytes[LARGEST_PIXEL];
    lua_pushlstring(L, bytes, colour_encode(&colour, order, type, bytes));
    return 1;
}

__attribute__((visibility("default"))) int luaopen_test_values(lua_State *L) {
    lua_newtable(L);
    luaL_setfuncs(L, (const luaL_Reg[]){{"complex", evaluate}, {"pixel", pixel}, {0}}, 0);
    return 1;
}
