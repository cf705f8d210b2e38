#include "record/message.h"

#include <stdlib.h>
#include <string.h>

#include "os/spool.h"

bool message_start(Message *message, const char *kind) {
    message->answer[0] = '\0';
    message->text = open_memstream(&message->bytes, &message->size);
    if (!message->text) return false;
    message_open(message, NULL);
    message_text(message, "kind", kind);
    return true;
}

static void write_key(const Message *message, const char *key) {
    if (key) fprintf(message->text, "%s=", key);
}

void message_open(Message *message, const char *key) {
    write_key(message, key);
    fputc('{', message->text);
}

void message_close(Message *message) { fputs("},", message->text); }

void message_number(Message *message, const char *key, size_t value) {
    write_key(message, key);
    fprintf(message->text, "0x%zx,", value);
}

void message_bytes(Message *message, const char *key, const void *bytes, size_t size) {
    write_key(message, key);
    fputc('"', message->text);
    for (const unsigned char *byte = bytes; size > 0; byte++, size--) {
        if (*byte < ' ' || *byte == '"' || *byte == '\\') fprintf(message->text, "\\%03d", *byte);
        else fputc(*byte, message->text);
    }
    fputs("\",", message->text);
}

void message_text(Message *message, const char *key, const char *text) {
    if (text) message_bytes(message, key, text, strlen(text));
}

void message_sizes(Message *message, const char *key, const size_t *sizes, size_t count) {
    if (!sizes) return;
    message_open(message, key);
    for (size_t i = 0; i < count; i++) message_number(message, NULL, sizes[i]);
    message_close(message);
}

bool message_send(Message *message) {
    fputc('}', message->text);
    bool is_answered = fclose(message->text) == 0 &&
                       spool_ask(message->bytes, message->size, message->answer, PATH_MAX);
    free(message->bytes);
    return is_answered;
}
