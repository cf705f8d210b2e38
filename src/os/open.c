#include "os/files.h"

void open_os(lua_State *L) {
    files_open(L);
    replace_open(L);
    lock_open(L);
}
