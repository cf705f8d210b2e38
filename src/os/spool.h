/* The layer's way to the recorder: a socket, and files that the recorder has made room for. No
 * descriptor stays open, and no call here can raise a signal in the app. */
#pragma once

#include "base/base.h"

/* The variable that names the recorder's socket. */
#define SPOOL_VARIABLE "CLUA_RECORDER"

/* Sends a question, and stores the answer as a string. False if no answer came. */
bool spool_ask(const char *question, size_t size, char *answer, size_t room);

typedef struct Mapping {
    char *bytes;
    size_t size;
} Mapping;

/* What is written to a mapping stays in the file if the process is killed. NULL on failure. */
Mapping *spool_map(const char *path);
void spool_unmap(Mapping *mapping);

/* NULL on failure. */
const char *spool_working_folder(char *folder, size_t room);
