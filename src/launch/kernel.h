/* A kernel and its signature. */
#pragma once

#include "base/types.h"
#include "runtime/context.h"

typedef enum ParameterKind {
    PARAMETER_VALUE,
    PARAMETER_POINTER,
    PARAMETER_LOCAL,
    PARAMETER_IMAGE,
    PARAMETER_SAMPLER
} ParameterKind;

typedef struct Parameter {
    ParameterKind kind;
    bool writes;
    bool is_constant; /* in the constant address space */
    bool is_enum;     /* the value or the elements are */
    bool reads_image;
    const char *image_type; /* as declared */
    const Type *type;       /* with typedefs resolved; NULL where any fits, as for void* */
    const char *subject;    /* "kernel 'k', argument 2 (float a): ", to start errors with */
    /* What the driver last got, so that a repeated launch skips the call. */
    bool is_bound;
    uint64_t bound[2];
} Parameter;

/* User values: the description that the strings point into, and the program that lists it. */
typedef struct Kernel {
    Object object;
    Context *context;
    cl_kernel handle;
    cl_kernel twin; /* for the raw API, so that the levels do not share arguments */
    const char *name, *signature;
    uint64_t listed;
    bool has_svm_list; /* the driver has the one of its last launch */
    size_t max_group_size;
    size_t
        private_bytes; /* of one item, as far as the driver has to be told: see private_memory.h */
    size_t required_group[3]; /* zeros unless the source has reqd_work_group_size */
    cl_ulong local_bytes;     /* that the kernel declares itself */
    int parameter_count;
    Parameter parameters[];
} Kernel;

extern const Class kernel_class;

void kernel_open(lua_State *L);
