/* What the commands on arrays, buffers and images share: their options, and their bookkeeping. */
#pragma once

#include "graph/array.h"
#include "runtime/event.h"

typedef struct Command {
    Queue *queue;
    WaitList wait;
} Command;

/* Reads the options `queue` and `wait`. May push scratch memory. */
Command command_check(lua_State *L, int options, Context *context);

/* Raises unless `status` says that the command was queued. */
void command_end(lua_State *L, const Command *command, const char *action, cl_int status);

/* Reads an option that lists `fewest` to `most` whole numbers from `least` up. One may stand alone.
 */
bool option_sizes(lua_State *L, int options, const char *key, int64_t least, int fewest, int most,
                  size_t *sizes);

/* An array or a buffer of this context. */
const Array *memory_check_in(lua_State *L, int index, const Context *context);

/* In bytes, from the start of the storage. */
static inline size_t memory_offset(const Array *array) {
    return (size_t)array->layout.offset * array->type->size;
}

/* staging.c: `size` bytes with any contents, which last no longer than the context is open. */
Loan *staging_loan(lua_State *L, Context *context, size_t size);

/* transfers.c */
int queue_read(lua_State *L);
int queue_write(lua_State *L);
int event_bytes(lua_State *L);

/* regions.c */
int queue_copy(lua_State *L);
int buffer_sub(lua_State *L);

/* svm.c */
int new_svm(lua_State *L);
int svm_address(lua_State *L);
