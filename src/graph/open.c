#include "graph/free_list.h"
#include "graph/members.h"
#include "graph/node.h"
#include "graph/unread.h"

void open_graph(lua_State *L) {
    free_list_open(L);
    members_open(L);
    class_register(L, &holder_class);
    buffer_open(L);
    construct_open(L);
    view_open(L);
    table_open(L);
    compare_open(L);
    ufunc_open(L);
    reduce_open(L);
    unread_open(L);
}
