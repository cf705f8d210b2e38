/* A message to the recorder is a Lua table, and lua/clua/record/session.lua answers it. */
#pragma once

#include <limits.h>
#include <stdio.h>

#include "base/base.h"

typedef struct Message {
    FILE *text;
    char *bytes;
    size_t size;
    char answer[PATH_MAX];
} Message;

/* False if there is no memory for it. */
bool message_start(Message *message, const char *kind);

/* A null key adds to the list of the open table. */
void message_open(Message *message, const char *key);
void message_close(Message *message);
void message_number(Message *message, const char *key, size_t value);
void message_bytes(Message *message, const char *key, const void *bytes, size_t size);

/* These add nothing for a null pointer. */
void message_text(Message *message, const char *key, const char *text);
void message_sizes(Message *message, const char *key, const size_t *sizes, size_t count);

/* Frees the message, and waits for the answer. False if the recorder is gone. */
bool message_send(Message *message);
