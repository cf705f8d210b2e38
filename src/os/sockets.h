/* What the files that use sockets share. */
#pragma once

#include <errno.h>
#include <sys/socket.h>

#include "base/base.h"

/* False if the other end is gone, which raises no signal. */
static inline bool send_all(int socket, const char *bytes, size_t size) {
    while (size) {
        ssize_t sent = send(socket, bytes, size, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR) return false;
        if (sent > 0) bytes += sent, size -= (size_t)sent;
    }
    return true;
}
