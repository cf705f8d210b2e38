/* The tracker of unset user events. Work behind one cannot end, and only the script can set it, so
 * each of clua's waits asks here first. */
#pragma once

#include "base/base.h"

typedef struct UserEvent UserEvent;

/* The user events that keep a command from starting. All zeros is none. It is a plain value, which
 * may outlive the events. Beyond 64 unset events at once, the rest are left out. */
typedef struct Blockers {
    uint64_t slots;
    uint64_t as_of; /* a slot that was given to another event after this moment does not count */
} Blockers;

/* Starts to track a user event, with one reference. */
UserEvent *user_event_track(lua_State *L, cl_context context, cl_event event);

/* Both accept NULL. An unset event that work waits for is tracked even without references. */
UserEvent *user_event_retain(UserEvent *user);
void user_event_release(UserEvent *user);

/* Call when a command is about to wait for the event. */
Blockers user_event_await(UserEvent *user);
bool user_event_is_awaited(const UserEvent *user);

/* clSetUserEventStatus with the refusals that OpenCL asks for, which NVIDIA leaves out. */
cl_int user_event_set(cl_event event, cl_int state);

/* Forgets the events that have been set, and returns whether any are left. */
bool blockers_refresh(Blockers *blockers);
void blockers_merge(Blockers *blockers, Blockers more);

static inline bool blockers_remain(Blockers *blockers) {
    return blockers->slots && blockers_refresh(blockers);
}

static inline void blockers_add(Blockers *blockers, Blockers more) {
    if (more.slots) blockers_merge(blockers, more);
}

_Noreturn void refuse_blocked_wait(lua_State *L);

/* Whether any work of the context waits for a user event that is still unset. */
bool user_events_block(cl_context context);

/* Waits for an event that a host's or the raw API's user event may block without clua knowing, and
 * returns false if it takes too long. Until that event ends, later calls give up at once. */
bool user_events_outwait(lua_State *L, cl_context context, cl_event event);
bool user_events_are_suspected(cl_context context);

/* Sets the context's user events that no script can reach any more, so that their queues can
 * finish. With NULL, it sets all that this thread made. */
void user_events_set_abandoned(cl_context context);

bool event_is_pending(cl_event event);
