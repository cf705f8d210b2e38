#include "os/spool.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/un.h>
#include <unistd.h>

#include "os/sockets.h"

static struct sockaddr_un recorder = {.sun_family = AF_UNIX};

/* The app may clear its environment later. */
__attribute__((constructor)) static void find_recorder(void) {
    const char *path = getenv(SPOOL_VARIABLE);
    snprintf(recorder.sun_path, sizeof recorder.sun_path, "%s", path ? path : "");
}

bool spool_ask(const char *question, size_t size, char *answer, size_t room) {
    int line = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (line < 0) return false;
    size_t length = 0;
    if (TEMP_FAILURE_RETRY(connect(line, (struct sockaddr *)&recorder, sizeof recorder)) == 0 &&
        send_all(line, question, size) && shutdown(line, SHUT_WR) == 0) {
        ssize_t received;
        while ((received = TEMP_FAILURE_RETRY(read(line, answer + length, room - 1 - length))) > 0)
            length += (size_t)received;
    }
    answer[length] = '\0';
    close(line);
    return length > 0;
}

Mapping *spool_map(const char *path) {
    int file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0) return NULL;
    size_t size = (size_t)max64(lseek(file, 0, SEEK_END), 0);
    Mapping *mapping = malloc(sizeof *mapping);
    void *bytes =
        mapping ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
    close(file);
    if (bytes == MAP_FAILED) {
        free(mapping);
        return NULL;
    }
    *mapping = (Mapping){bytes, size};
    return mapping;
}

void spool_unmap(Mapping *mapping) {
    munmap(mapping->bytes, mapping->size);
    free(mapping);
}

const char *spool_working_folder(char *folder, size_t room) { return getcwd(folder, room); }
