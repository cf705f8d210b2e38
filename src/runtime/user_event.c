#include "runtime/user_event.h"

#include <pthread.h>
#include <stdlib.h>

#include "os/clock.h"

/* How long user_events_outwait waits: as a rule, and while a user event is known to block work. */
#define PATIENCE_SECONDS 10.0
#define WARY_PATIENCE_SECONDS 1.0

enum { SLOT_COUNT = 64, NO_SLOT = -1 };

struct UserEvent {
    int references, slot;
    bool is_awaited;
    bool is_suspect; /* no user event, but a command that seems to be behind one */
    cl_context context;
    cl_event event;
    pthread_t thread;
    struct UserEvent *next, *previous;
};

/* Shared by all Lua states, because exit() concerns the process. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static UserEvent *tracked;
static struct {
    UserEvent *user;
    uint64_t given_at;
} slots[SLOT_COUNT];
static uint64_t slots_given;

bool event_is_pending(cl_event event) {
    cl_int state = CL_COMPLETE;
    clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    return state > CL_COMPLETE;
}

cl_int user_event_set(cl_event event, cl_int state) {
    cl_command_type type = 0;
    clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL);
    if (type != CL_COMMAND_USER) return CL_INVALID_EVENT;
    return event_is_pending(event) ? clSetUserEventStatus(event, state) : CL_INVALID_OPERATION;
}

static UserEvent *track(lua_State *L, UserEvent model) {
    UserEvent *user = allocate(L, sizeof *user);
    cl_int status = clRetainEvent(model.event);
    if (status != CL_SUCCESS) free(user);
    check_status(L, status, "retain the event");
    *user = model;
    user->slot = NO_SLOT;
    user->thread = pthread_self();
    pthread_mutex_lock(&lock);
    user->next = tracked;
    if (tracked) tracked->previous = user;
    tracked = user;
    pthread_mutex_unlock(&lock);
    return user;
}

UserEvent *user_event_track(lua_State *L, cl_context context, cl_event event) {
    return track(L, (UserEvent){.references = 1, .context = context, .event = event});
}

UserEvent *user_event_retain(UserEvent *user) {
    if (user) user->references++;
    return user;
}

/* It sets the event, because NVIDIA's driver hangs at exit over an unset one, even if unused.
 * Failing it would skip the work behind it, but PoCL 3.1 then aborts. */
static void forget(UserEvent *user) {
    user_event_set(user->event, CL_COMPLETE);
    if (user->slot != NO_SLOT) slots[user->slot].user = NULL;
    if (tracked == user) tracked = user->next;
    else user->previous->next = user->next;
    if (user->next) user->next->previous = user->previous;
    clReleaseEvent(user->event);
    free(user);
}

static bool blocks_work(const UserEvent *user) {
    return user->is_awaited && event_is_pending(user->event);
}

void user_event_release(UserEvent *user) {
    if (!user || --user->references > 0 || blocks_work(user)) return;
    pthread_mutex_lock(&lock);
    forget(user);
    pthread_mutex_unlock(&lock);
}

static void give_slot(UserEvent *user) {
    for (int slot = 0; slot < SLOT_COUNT && user->slot == NO_SLOT; slot++) {
        UserEvent *before = slots[slot].user;
        if (before && event_is_pending(before->event)) continue;
        if (before) before->slot = NO_SLOT;
        slots[slot].user = user;
        slots[slot].given_at = ++slots_given;
        user->slot = slot;
    }
}

Blockers user_event_await(UserEvent *user) {
    Blockers blockers = {0};
    pthread_mutex_lock(&lock);
    user->is_awaited = true;
    if (event_is_pending(user->event)) give_slot(user);
    if (user->slot != NO_SLOT) blockers = (Blockers){(uint64_t)1 << user->slot, slots_given};
    pthread_mutex_unlock(&lock);
    return blockers;
}

bool user_event_is_awaited(const UserEvent *user) { return user->is_awaited; }

static uint64_t unset_slots(Blockers blockers) {
    uint64_t unset = 0;
    for (uint64_t rest = blockers.slots; rest; rest &= rest - 1) {
        int slot = __builtin_ctzll(rest);
        const UserEvent *user = slots[slot].user;
        if (user && slots[slot].given_at <= blockers.as_of && event_is_pending(user->event))
            unset |= (uint64_t)1 << slot;
    }
    return unset;
}

void blockers_merge(Blockers *blockers, Blockers more) {
    pthread_mutex_lock(&lock);
    *blockers = (Blockers){unset_slots(*blockers) | unset_slots(more), slots_given};
    pthread_mutex_unlock(&lock);
}

bool blockers_refresh(Blockers *blockers) {
    blockers_merge(blockers, (Blockers){0});
    return blockers->slots;
}

void refuse_blocked_wait(lua_State *L) {
    fail(L, "this would wait for ever, because the work is behind a user event that is not set: "
            "call its complete() first");
}

/* On the way it forgets what has ended and has no references, so that the list stays short. */
static bool any_pending(cl_context context, bool among_suspects) {
    bool found = false;
    pthread_mutex_lock(&lock);
    for (UserEvent *user = tracked, *next; user && !found; user = next) {
        next = user->next;
        if (user->context != context || !user->is_awaited) continue;
        if (event_is_pending(user->event)) found = user->is_suspect == among_suspects;
        else if (pthread_equal(user->thread, pthread_self()) && !user->references) forget(user);
    }
    pthread_mutex_unlock(&lock);
    return found;
}

bool user_events_block(cl_context context) { return any_pending(context, false); }
bool user_events_are_suspected(cl_context context) { return any_pending(context, true); }

bool user_events_outwait(lua_State *L, cl_context context, cl_event event) {
    if (user_events_are_suspected(context)) return false;
    double patience = user_events_block(context) ? WARY_PATIENCE_SECONDS : PATIENCE_SECONDS;
    for (double start = clock_seconds(); event_is_pending(event);) {
        double waited = clock_seconds() - start;
        if (waited > patience) {
            track(L,
                  (UserEvent){
                      .is_awaited = true, .is_suspect = true, .context = context, .event = event});
            return false;
        }
        clock_pause(waited / 64);
    }
    return true;
}

void user_events_set_abandoned(cl_context context) {
    pthread_mutex_lock(&lock);
    for (UserEvent *user = tracked, *next; user; user = next) {
        next = user->next;
        if (!pthread_equal(user->thread, pthread_self())) continue;
        if (context && user->context != context) continue;
        if (!user->references) forget(user);
        else if (!context) user_event_set(user->event, CL_COMPLETE);
    }
    pthread_mutex_unlock(&lock);
}
