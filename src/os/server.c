/* What has to happen before PoCL-Remote connects to a server. clua.remote calls it. */
#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/options.h"
#include "os/parts.h"

enum { CONNECT_SECONDS = 5 };

/* Returns 0 or an errno. */
static int try_connecting(const struct addrinfo *address) {
    int probe = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (probe < 0) return errno;
    setsockopt(probe, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){.tv_sec = CONNECT_SECONDS},
               sizeof(struct timeval));
    int problem = connect(probe, address->ai_addr, address->ai_addrlen) == 0 ? 0 : errno;
    close(probe);
    return problem == EINPROGRESS ? ETIMEDOUT : problem;
}

/* core.reach_server(host, port): the numeric address that answered, or nil and the reason. */
static int reach_server(lua_State *L) {
    struct addrinfo *addresses;
    int lookup = getaddrinfo(check_string(L, 1, "a host", NULL), check_string(L, 2, "a port", NULL),
                             &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses);
    const char *reason = gai_strerror(lookup);
    char numeric[NI_MAXHOST] = "";
    for (const struct addrinfo *each = lookup ? NULL : addresses; each && !numeric[0];
         each = each->ai_next) {
        int problem = try_connecting(each);
        reason = strerror(problem);
        if (!problem)
            getnameinfo(each->ai_addr, each->ai_addrlen, numeric, sizeof numeric, NULL, 0,
                        NI_NUMERICHOST);
    }
    if (!lookup) freeaddrinfo(addresses);
    lua_pushstring(L, numeric[0] ? numeric : NULL);
    lua_pushstring(L, reason);
    return 2;
}

/* core.hide_input(io.stdin): PoCL-Remote's client reads descriptor 0, where it swallows input and
 * hangs at its end. So descriptor 0 becomes an idle pipe, and Lua's stdin moves to another
 * descriptor. */
static int hide_input(lua_State *L) {
    luaL_Stream *stream = luaL_checkudata(L, 1, LUA_FILEHANDLE);
    int idle[2], moved = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    FILE *file = moved < 0 ? NULL : fdopen(moved, "r");
    if (file) stream->f = file;
    return luaL_fileresult(L, pipe(idle) == 0 && dup2(idle[0], STDIN_FILENO) >= 0, NULL);
}

void server_open(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"reach_server", reach_server}, {"hide_input", hide_input}, {0}};
    luaL_setfuncs(L, functions, 0);
}
