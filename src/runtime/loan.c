#include "runtime/loan.h"

#include <limits.h>
#include <stdlib.h>

#include "base/value.h"
#include "runtime/host_memory.h"

void pace_collector(lua_State *L, size_t size) {
    if (size >= KIB && lua_gc(L, LUA_GCISRUNNING) > 0)
        lua_gc(L, LUA_GCSTEP, (int)min_size(size / KIB, INT_MAX));
}

Loan *loan_create(lua_State *L, size_t size) {
    pace_collector(L, size);
    Loan *loan = allocate(L, sizeof *loan);
    loan->data = size < 4 * KIB ? aligned_alloc(LARGEST_ELEMENT, (size | (LARGEST_ELEMENT - 1)) + 1)
                                : host_allocate(size);
    if (!loan->data) {
        free(loan);
        fail(L, "out of host memory: cannot allocate %zu bytes", size);
    }
    loan->size = size;
    atomic_init(&loan->references, 1);
    return loan;
}

Loan *loan_create_view(lua_State *L) {
    Loan *loan = allocate(L, sizeof *loan);
    loan->is_view = true;
    atomic_init(&loan->references, 1);
    return loan;
}

void loan_release(Loan *loan) {
    if (!loan || atomic_fetch_sub(&loan->references, 1) > 1) return;
    if (!loan->is_view) free(loan->data);
    free(loan);
}

static void CL_CALLBACK event_ended(cl_event event, cl_int status, void *loan) {
    (void)event, (void)status;
    loan_release(loan);
}

static void CL_CALLBACK memory_destroyed(cl_mem memory, void *loan) {
    (void)memory;
    loan_release(loan);
}

/* If a driver refuses the callback, keeping the memory for good is the only safe course. */
void loan_until_event(Loan *loan, cl_event event) {
    clSetEventCallback(event, CL_COMPLETE, event_ended, loan_retain(loan));
}

void loan_until_destroyed(Loan *loan, cl_mem memory) {
    clSetMemObjectDestructorCallback(memory, memory_destroyed, loan_retain(loan));
}
