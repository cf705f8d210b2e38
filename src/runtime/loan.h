/* Host memory that a driver may go on using after Lua has dropped it. */
#pragma once

#include <stdatomic.h>

#include "base/base.h"

typedef struct Loan {
    atomic_int references; /* driver threads release them too */
    char *data;
    size_t size;
    bool is_view; /* someone else frees `data` */
} Loan;

/* `size` bytes with any contents, aligned for every OpenCL type, with one reference. */
Loan *loan_create(lua_State *L, size_t size);

/* One reference to memory that the caller sets, and frees once it holds the last. */
Loan *loan_create_view(lua_State *L);

/* Has the collector work as if Lua had allocated `size` bytes that it cannot see. */
void pace_collector(lua_State *L, size_t size);

static inline Loan *loan_retain(Loan *loan) {
    atomic_fetch_add(&loan->references, 1);
    return loan;
}

/* Accepts NULL. */
void loan_release(Loan *loan);

/* Keep the memory until the event has ended, or the memory object is gone. */
void loan_until_event(Loan *loan, cl_event event);
void loan_until_destroyed(Loan *loan, cl_mem memory);
