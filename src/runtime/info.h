/* clGet*Info queries as fields with decoded values. */
#pragma once

#include "base/base.h"

typedef enum InfoKind {
    INFO_STRING,
    INFO_BYTES,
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
    const char *name; /* in any case */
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

extern const InfoField device_fields[], platform_fields[], context_fields[], queue_fields[],
    event_fields[], profiling_fields[], memory_fields[], image_fields[], sampler_fields[],
    program_fields[], build_fields[], kernel_fields[], group_fields[], argument_fields[];
extern const InfoName queue_properties[];

/* Defines `name`, an InfoGetter that passes its subject to a clGet*Info function. */
#define INFO_GETTER(name, function)                                                                \
    static cl_int name(void *subject, cl_uint query, size_t size, void *value, size_t *needed) {   \
        return function(subject, query, size, value, needed);                                      \
    }

/* Pushes a field's or a constant's name as Lua spells it, in lower case. */
void info_push_name(lua_State *L, const char *name);

/* info_push for a class's `other_field`, whose key is at index 2. */
bool info_push_key(lua_State *L, const InfoField *fields, InfoGetter get, void *subject);

/* Pushes the field called `name`, or nil if the driver does not know the query. Returns false, with
 * nothing pushed, if `fields` has no such name. */
bool info_push(lua_State *L, const InfoField *fields, const char *name, InfoGetter get,
               void *subject);
