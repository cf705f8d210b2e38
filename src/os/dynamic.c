#include "os/dynamic.h"

#include <dlfcn.h>

void *dynamic_open(lua_State *L, const char *file, const char *need) {
    void *library = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
    if (!library) fail(L, "%s: %s", need, dlerror());
    return library;
}

void *dynamic_find(void *library, const char *name) {
    return dlsym(library ? library : RTLD_DEFAULT, name);
}

void *dynamic_require(lua_State *L, void *library, const char *name) {
    void *address = dynamic_find(library, name);
    if (!address) fail(L, "a library is too old for clua: %s", dlerror());
    return address;
}

const char *dynamic_file_of(const void *address) {
    Dl_info found;
    return dladdr(address, &found) ? found.dli_fname : NULL;
}
