/* Carries callbacks from the driver's threads, which must not touch Lua, to the Lua thread. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/base.h"

typedef struct Notice Notice;

/* Pushes the arguments that only the driver knew, over the stored ones. The callback is on the
 * stack at `first - 1`. */
typedef void Completer(lua_State *L, const Notice *notice, int first);

/* One call of a Lua function, waiting to be posted or delivered. */
struct Notice {
    struct Mailbox *mailbox;
    Notice *next;
    int reference; /* in the registry: the function and its arguments */
    int argument_count;
    bool is_copy; /* of a notice that still needs `reference` */
    bool is_void; /* it only gives `reference` back */
    Completer *complete;
    uintptr_t ticket; /* of a standing notice */
    cl_int status;
    size_t text_size, data_size;
    char bytes[]; /* the text, and then the data */
};

/* Outlives its lua_State for as long as a driver holds a notice. */
typedef struct Mailbox {
    pthread_mutex_t lock;
    pthread_cond_t arrival;
    int references;
    bool closed, delivering;
    atomic_bool has_mail;
    Notice *first, **last;
} Mailbox;

extern const struct Class mailbox_class;

/* The mailbox of the lua_State, made on first use. The place holds NULL once lua_close is past it.
 */
Mailbox *const *mailbox_get(lua_State *L);

static inline bool mailbox_has_mail(Mailbox *mailbox) {
    return atomic_load_explicit(&mailbox->has_mail, memory_order_relaxed);
}

/* Runs the posted callbacks in order, and returns how many. An error in one is raised here. */
int mailbox_deliver(lua_State *L, Mailbox *mailbox);

/* Pops a function and its arguments into a notice. */
Notice *notice_create(lua_State *L, Mailbox *mailbox, int argument_count);

/* Keeps a notice that is posted many times, and returns a ticket for the driver. Before OpenCL 3.0
 * nothing says when a driver is done with it, so a ticket may be used after its notice is gone. */
uintptr_t notice_stand(Notice *notice);

/* These may be called from any thread. Posting gives the notice away. */
void notice_post(Notice *notice);
Notice *ticket_copy(uintptr_t ticket, size_t bytes); /* NULL if it is gone */
void ticket_retire(uintptr_t ticket);

/* Frees a notice that no driver has. */
void notice_discard(lua_State *L, Notice *notice);

/* api.poll([seconds]) */
int mailbox_poll(lua_State *L);
