#include "runtime/hold.h"

#include "runtime/context.h"
#include "runtime/gate.h"

static Holds bit(int slot) { return (Holds)1 << slot; }

void holds_refresh(Context *context) {
    for (int slot = 0; slot < MOST_HOLDS; slot++) {
        if (!context->holders[slot] || event_is_pending(context->holders[slot])) continue;
        clReleaseEvent(context->holders[slot]);
        context->holders[slot] = NULL;
        for (Queue *queue = context->queue; queue; queue = queue->next)
            queue->held_by &= ~bit(slot);
    }
}

Holds hold_of(Context *context, cl_event user_event) {
    if (!event_is_pending(user_event)) return 0;
    holds_refresh(context);
    int vacant = -1;
    for (int slot = 0; slot < MOST_HOLDS; slot++) {
        if (context->holders[slot] == user_event) return bit(slot);
        if (!context->holders[slot]) vacant = slot;
    }
    if (vacant < 0 || clRetainEvent(user_event) != CL_SUCCESS) return 0;
    context->holders[vacant] = user_event;
    return bit(vacant);
}

void queue_hold(Queue *queue, Holds holds) {
    for (Holds added = holds & ~queue->held_by; added; added &= added - 1)
        queue->held_since[__builtin_ctzll(added)] = *queue->commands;
    queue->held_by |= holds;
}

Holds queue_holds(Queue *queue, uint64_t command) {
    if (!queue->held_by) return 0;
    holds_refresh(queue->context);
    Holds holds = 0;
    for (int slot = 0; slot < MOST_HOLDS; slot++)
        if (queue->held_since[slot] <= command) holds |= queue->held_by & bit(slot);
    return holds;
}

void refuse_held_wait(lua_State *L) {
    fail(L, "this would wait for ever, because the work is behind a user event that is not set: "
            "call its complete() first");
}
