/* clGet*Info queries as fields with decoded values. */
#pragma once

#include "core/base.h"

typedef enum InfoKind {
    INFO_STRING,
    INFO_WORDS,   /* text with separators, as a set */
    INFO_INTEGER, /* of whatever width the driver answers with */
    INFO_BOOL,
    INFO_SIZES,
    INFO_ENUM,
    INFO_ENUMS, /* a list of pointer-sized constants that may end with 0 */
    INFO_FLAGS, /* a bit field, as a set */
    INFO_VERSION,
    INFO_NAMED_VERSIONS,
} InfoKind;

typedef struct InfoName {
    const char *name;
    cl_ulong value;
} InfoName;

typedef struct InfoField {
    const char *name; /* in any case; lists end with a null name */
    cl_uint query;
    InfoKind kind;
    const InfoName *names;
} InfoField;

typedef cl_int (*InfoGetter)(void *subject, cl_uint query, size_t size, void *value,
                             size_t *needed);

/* Pushes the field called `name`, or nil if the driver does not know the query. Returns false, with
 * nothing pushed, if `fields` has no such name. */
bool info_push(lua_State *L, const InfoField *fields, const char *name, InfoGetter get,
               void *subject);
